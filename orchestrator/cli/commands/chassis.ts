import { type Command, InvalidArgumentError, Option } from 'commander';
import { LARGEST_BATCH } from '../../../schemas/chassis';
import type { UpdateSettings } from '../../../schemas/update-record';
import { type Access, chooseBackend } from '../../backends/choose';
import { Exit, UsageError } from '../../core/exit';
import { printResult, warn } from '../../core/terminal/print';
import { listSome, showText } from '../../inspect/chassis/decide/names';
import { formatChassis, formatChassisPlan } from '../../inspect/chassis/format';
import { findOvn } from '../../inspect/chassis/read';
import { formatFindings } from '../../inspect/status/format';
import { USUAL_BATCH } from '../../operations/update/chassis/decide/batches';
import { listFleet, planFleet } from '../../operations/update/chassis/list';
import { JSON_OUTPUT, parseCount, RESOURCE, timeoutOption } from '../options';

type Options = Access &
  Pick<UpdateSettings, 'excludeChassis' | 'chassisBatch'> & {
    ask: boolean;
    plan?: boolean;
    timeout: number;
    json?: boolean;
  };

/** They go into the update's record. */
const LONGEST_EXCLUSIONS = 8192;

function collectChassis(text: string, earlier: string[] = []): string[] {
  const words = [...new Set([...earlier, ...text.split(',').map((word) => word.trim())])];
  if (words.includes(''))
    throw new InvalidArgumentError('Give names or host names, with commas between them.');
  if (words.join().length <= LONGEST_EXCLUSIONS) return words;
  throw new InvalidArgumentError(
    `Give at most ${LONGEST_EXCLUSIONS} characters; a last * stands for any ending.`,
  );
}

export const excludeChassisOption = (): Option =>
  new Option(
    '--exclude-chassis <names>',
    'leave these chassis out, by name or host name; a last * stands for any ending',
  ).argParser(collectChassis);

export const chassisBatchOption = (): Option =>
  new Option(
    '--chassis-batch <count>',
    `how many hosts are updated together (default: ${USUAL_BATCH})`,
  ).argParser(parseCount(1, LARGEST_BATCH, `Give a number from 1 to ${LARGEST_BATCH}.`));

async function showChassis(words: string[], options: Options): Promise<void> {
  const { plan, ask, timeout, json } = options;
  if (plan && words.length > 0) throw new UsageError('--plan is for all the chassis: see --exclude-chassis');
  if (!plan && (options.excludeChassis ?? options.chassisBatch))
    throw new UsageError('--exclude-chassis and --chassis-batch need --plan');
  const backend = await chooseBackend(options);
  const seen = await (plan ? backend.observe(options.resource) : backend.observeData(options.resource));
  backend.requireLive('a look at the chassis');
  const ovn = findOvn(backend, seen);
  if (!ovn) throw new UsageError(`${seen.cluster.resource} does not hold OVN's Northbound and Southbound`);
  if (plan) {
    const planned = await planFleet(ovn, options);
    printResult(json, planned, () => formatChassisPlan(planned));
    return;
  }
  const { list, problems } = await listFleet(ovn, { words, ask, timeout });
  printResult(json, list, () => [...formatChassis(list), ...formatFindings('Problems', problems)]);
  if (list.missing.length > 0) warn(`no chassis is named ${listSome(list.missing, showText)}`);
  if (list.missing.length > 0 || list.chassis.some(({ caughtUp }) => caughtUp === false))
    process.exitCode = Exit.degraded;
}

export function addChassisCommand(program: Command): void {
  program
    .command('chassis')
    .description("show each chassis's host, its oldest possible release, and whether it has caught up")
    .argument('[names...]', 'only these, by name or host name; one that is missing is waited for')
    .option('--no-ask', 'do not raise nb_cfg, and judge by the last request')
    .addOption(timeoutOption('how long to wait for the answers', '10s'))
    .option(
      '--plan',
      'show the order and the batches for the newest release on a central node, and ask nothing',
    )
    .addOption(chassisBatchOption())
    .addOption(excludeChassisOption())
    .option(...RESOURCE)
    .option(...JSON_OUTPUT)
    .addHelpText('after', '\nExits 4 if a chassis has not caught up or is missing, and otherwise 0.')
    .action(showChassis);
}
