import { type Command, InvalidArgumentError, Option } from 'commander';
import { faultHoldName } from '../../../schemas/claims';
import { Exit, UsageError } from '../../core/exit';
import { print, printAside, printJson } from '../../core/terminal/print';
import { switchOver, type SwitchoverOptions } from '../../operations/switchover/switchover';
import { durationOption, JSON_OUTPUT, RESOURCE, YES } from '../options';

type Options = Omit<SwitchoverOptions, 'say' | 'report'> & { json?: boolean };

function parseHoldName(name: string): string {
  const fault = faultHoldName(name);
  if (fault === undefined) return name;
  throw new InvalidArgumentError(`Choose another: ${fault}.`);
}

async function run({ json, ...options }: Options): Promise<void> {
  if (options.to !== undefined && options.to === options.from)
    throw new UsageError('--to and --from name the same node');
  const { outcome, why } = await switchOver({
    ...options,
    ...(json ? { say: printAside, report: printJson } : { say: print }),
  });
  if (!json) print(`${why.replace(/^the(?= claim|re )/, 'The')}.`);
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
    .addOption(durationOption('--timeout <duration>', 'how long to wait for the new master', '5m'))
    .option(...RESOURCE)
    .option(...JSON_OUTPUT)
    .option(...YES)
    .action(run);
}
