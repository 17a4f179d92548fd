import { type Command, InvalidArgumentError, Option } from 'commander';
import { messageOf } from '../../../agents/lib/system/errors';
import { faultHoldName } from '../../../schemas/claims';
import { findMaster, type Observed } from '../../../schemas/observed';
import type { SwitchoverReport } from '../../../schemas/switchover';
import { release, switchOver, Unreached } from '../../operations/switchover/switchover';
import { observe, requireMember } from '../../backends/pacemaker/observe';
import type { Request } from '../../operations/switchover/decide/plan';
import { CommandError, Exit, Refusal } from '../../core/exit';
import { describeClaims } from '../../inspect/status/decide/claim-findings';
import { durationOption } from '../../core/terminal/duration';
import { print, printAside, printJson } from '../../core/terminal/print';

interface SwitchoverOptions extends Request {
  release?: string;
  timeout: number;
  resource?: string;
  json?: boolean;
  yes?: boolean;
}

type End = Pick<SwitchoverReport, 'outcome' | 'code' | 'why'>;

function parseHoldName(name: string): string {
  const fault = faultHoldName(name);
  if (fault === undefined) return name;
  throw new InvalidArgumentError(`Choose another: ${fault}.`);
}

function describeError(error: unknown): End {
  if (error instanceof Refusal) return { outcome: 'refused', code: error.reason.code, why: error.reason.why };
  const why = messageOf(error);
  if (error instanceof CommandError && error.exit === Exit.refused)
    return { outcome: 'refused', code: 'declined', why };
  return { outcome: 'failed', code: error instanceof Unreached ? error.code : 'failed', why };
}

async function printReport(before: Observed, end: End): Promise<void> {
  const after = (await observe(before.resource).catch(() => undefined))?.cluster;
  printJson({
    resource: before.resource,
    ...end,
    before: findMaster(before)?.node ?? null,
    master: (after && findMaster(after)?.node) ?? null,
    claims: after ? describeClaims(after) : [],
  } satisfies SwitchoverReport);
}

async function switchover(options: SwitchoverOptions): Promise<void> {
  const { to, from, json } = options;
  if (to !== undefined && to === from)
    throw new CommandError(Exit.usage, '--to and --from name the same node');
  const { cluster } = await observe(options.resource);
  for (const node of [to, from]) if (node !== undefined) requireMember(cluster, node);

  const manner = { ...options, say: json ? printAside : print };
  const ending = await (
    options.release === undefined
      ? switchOver(cluster, options, manner)
      : release(cluster, options.release, manner)
  ).catch(async (error: unknown) => {
    if (json) await printReport(cluster, describeError(error));
    throw error;
  });
  if (json) await printReport(cluster, ending);
  else print(`${ending.why.replace(/^the(?= claim|re )/, 'The')}.`);
  if (ending.outcome === 'waiting') process.exitCode = Exit.degraded;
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
    .option('--resource <id>', 'the resource, if the cluster has several')
    .option('--json', 'print JSON')
    .option('--yes', 'do not ask')
    .action(switchover);
}
