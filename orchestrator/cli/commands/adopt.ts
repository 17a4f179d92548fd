import { type Command, InvalidArgumentError, Option } from 'commander';
import { OvndbParameters } from '../../../schemas/ovndb-parameters';
import { FIXED_PARAMETERS } from '../../operations/adopt/decide/parameters';
import { NODE_COMMAND } from '../../operations/adopt/nodes';
import type { AdoptOptions } from '../../operations/adopt/options';
import { addImageTrial } from '../../operations/adopt/bundle/trial-command';
import { observe } from '../../backends/pacemaker/observe';
import { Exit } from '../../core/exit';
import { durationOption } from '../../core/terminal/duration';
import { printJson } from '../../core/terminal/print';
import { addAccessOptions } from './access';

function collectParameter(pair: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name = '', value] = /^\s*([^=]*?)\s*=\s*(\S.*?)\s*$/.exec(pair) ?? [];
  const open = Object.keys(OvndbParameters.shape).filter((each) => !FIXED_PARAMETERS.test(each));
  if (value === undefined || !open.includes(name))
    throw new InvalidArgumentError(`Give name=value, for one of ${open.join(', ')}.`);
  if (name in earlier) throw new InvalidArgumentError(`${name} is given twice.`);
  return { ...earlier, [name]: value };
}

async function run({
  param = {},
  ...rest
}: Omit<AdoptOptions, 'param'> & Partial<AdoptOptions>): Promise<void> {
  const options = { ...rest, param };
  const seen = await observe(options.resource);
  const adopt =
    seen.resource.parent.kind === 'bundle'
      ? (await import('../../operations/adopt/bundle/adopt')).adoptBundle
      : (await import('../../operations/adopt/adopt')).adopt;
  const result = await adopt(seen, options);
  if (options.json) printJson(result);
  if (result.changed && !options.dryRun && !result.converged) process.exitCode = Exit.degraded;
}

export function addAdopt(program: Command): void {
  const command = program
    .command('adopt')
    .description("give a resource that runs OVN's own agent Baton's, with no restart of the master")
    .option('--dry-run', 'check every node, say what would be done, and change nothing')
    .option('--revert', "go back to OVN's own agent")
    .addOption(
      new Option('--param <name=value>', 'a parameter to set with the new agent; may be repeated')
        .argParser(collectParameter)
        .conflicts('revert'),
    )
    .option('--no-snapshot', 'take no snapshot first')
    .addOption(
      durationOption('--timeout <duration>', 'how long to wait for Pacemaker, and for the members', '10m'),
    )
    .option('--resource <id>', 'the resource, if the cluster has several')
    .option('--json', 'print JSON')
    .option('--yes', 'do not ask')
    .addHelpText(
      'after',
      [
        '\nIt logs in to every node over ssh. If it is cut short, run it again, with or without --revert.',
        'In a bundle the master restarts once, which pauses the clients; tag the image with Baton on every host first.',
        'Exits 4 if the agent is changed but a member is not in sync.',
        '\nExamples:',
        '  baton adopt --dry-run',
        '  baton adopt --ssh-user admin --sudo --param nb_peer_port=7643 --param sb_peer_port=7644',
        '  baton adopt --revert',
      ].join('\n'),
    )
    .action(run);
  addAccessOptions(command);

  program
    .command(NODE_COMMAND, { hidden: true })
    .argument('<request>')
    .action(async (request: string) => (await import('../../operations/adopt/serve')).serveStep(request));
  addImageTrial(program);
}
