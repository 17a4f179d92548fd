import { type Command, Option } from 'commander';
import { Exit } from '../../core/exit';
import { type DemoOptions, runDemo } from '../../demo/demo';
import { endOwnLabsWhenInterrupted } from '../../lab/registry';

export function addDemo(program: Command): void {
  program
    .command('demo')
    .description(
      'update a three-node lab across a breaking schema change, under writes, and count what is lost',
    )
    .option('--from <dir>', 'the schemas to start with (default: the installed ones)')
    .option('--to <dir>', 'the schemas to update to (default: a release derived from the first)')
    .option('--stock', "run the update on OVN's own agent, to show how it fails")
    .addOption(new Option('--raft', 'update a RAFT cluster instead').conflicts('stock'))
    .option('--logs <dir>', "save the nodes' logs in this folder")
    .action(async (options: DemoOptions) => {
      endOwnLabsWhenInterrupted();
      process.exitCode = (await runDemo(options, console.log)) ? Exit.done : Exit.failed;
    });
}
