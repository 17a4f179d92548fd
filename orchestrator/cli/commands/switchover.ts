import { type Command, InvalidArgumentError, Option } from 'commander';
import { faultHoldName } from '../../../schemas/claims';
import { Exit, UsageError } from '../../core/exit';
import { switchOver, type SwitchoverOptions } from '../../operations/switchover/switchover';
import { JSON_OUTPUT, RESOURCE, timeoutOption, YES } from '../options';

function parseHoldName(name: string): string {
  const fault = faultHoldName(name);
  if (fault === undefined) return name;
  throw new InvalidArgumentError(`Choose another: ${fault}.`);
}

async function run(options: SwitchoverOptions): Promise<void> {
  if (options.to !== undefined && options.to === options.from)
    throw new UsageError('--to and --from name the same node');
  const { outcome } = await switchOver(options);
  if (outcome === 'waiting') process.exitCode = Exit.degraded;
}

export function addSwitchover(program: Command): void {
  program
    .command('switchover')
    .description('move the master, or hold it in place, and return once it takes writes')
    .option('--to <node>', 'the member to promote (default: the best backup)')
    .option('--from <node>', 'the member that must not be the master (default: the master)')
    .option(
      '--hold <name>',
      'keep the claim until it is released; with no node, hold the master where it is',
      parseHoldName,
    )
    .addOption(new Option('--release <name>', 'give a claim up').conflicts(['to', 'from', 'hold']))
    .addOption(timeoutOption('how long to wait for the new master', '5m'))
    .option(...RESOURCE)
    .option(...JSON_OUTPUT)
    .option(...YES)
    .action(run);
}
