import type { Command } from 'commander';
import { messageOf } from '../../../agents/lib/system/errors';
import type { Observed } from '../../../schemas/observed';
import type { SalvageReport } from '../../../schemas/salvage';
import { requireLiveCluster } from '../../backends/pacemaker/live';
import { observe, requireMember } from '../../backends/pacemaker/observe';
import { requireReadableFloor } from '../../backends/pacemaker/records';
import { CommandError, Exit, Refusal } from '../../core/exit';
import { findUser, recordOutcome } from '../../backends/pacemaker/history/record';
import { carryOut } from '../../operations/salvage/carry-out';
import { findNeedless, type Plan, planSalvage } from '../../operations/salvage/decide/plan';
import { survey } from '../../operations/salvage/decide/survey';
import { formatSurvey } from '../../operations/salvage/format';
import { confirm } from '../../core/terminal/confirm';
import { durationOption } from '../../core/terminal/duration';
import { print, printAside, printJson } from '../../core/terminal/print';
import { joinWords } from '../../core/decide/shell-words';
import { catchSignals } from '../../core/terminal/signals';

interface SalvageOptions {
  acceptDataLoss?: boolean;
  timeout: number;
  resource?: string;
  json?: boolean;
  yes?: boolean;
}

async function promote(shown: Observed, plan: Plan, options: SalvageOptions): Promise<void> {
  const { node, losses } = plan;
  if (!options.acceptDataLoss) {
    const resource = options.resource === undefined ? [] : ['--resource', options.resource];
    const command = joinWords(['baton', 'salvage', node, ...resource, '--accept-data-loss']);
    throw new Refusal({ code: 'loss-not-accepted', why: `to accept the loss, run: ${command}` });
  }
  requireLiveCluster('a salvage');
  const empty = losses.some(({ code }) => code === 'empty');
  await confirm(`Promote ${node}${empty ? ' with EMPTY databases' : ''}, and accept that loss?`, options);

  const signal = catchSignals();
  const why = `to promote ${node}, accepting the loss of: ${losses[0]?.why ?? 'nothing known'}`;
  await recordOutcome({ resource: shown.resource, what: 'baton salvage', why }, async () => {
    printAside(`Waiting for ${node}, which acts at its next monitor.`);
    await carryOut({ shown, plan, by: findUser(), timeout: options.timeout, signal });
    return `${node} is the master`;
  });
}

function describeEnd(error: unknown): Pick<SalvageReport, 'outcome' | 'code' | 'why'> {
  if (error instanceof Refusal) return { outcome: 'refused', code: error.reason.code, why: error.reason.why };
  const refused = error instanceof CommandError && error.exit === Exit.refused;
  return {
    outcome: refused ? 'refused' : 'failed',
    code: refused ? 'declined' : 'failed',
    why: messageOf(error),
  };
}

async function salvage(node: string | undefined, options: SalvageOptions): Promise<void> {
  const { cib, cluster } = await observe(options.resource);
  if (node !== undefined) requireMember(cluster, node);
  const plan = planSalvage(cluster, node);
  const facts = survey(cluster, plan);
  if (!findNeedless(cluster)) (options.json ? printAside : print)(...formatSurvey(facts), '');
  try {
    if (plan.kind === 'refuse') throw new Refusal(plan);
    requireReadableFloor(cib, cluster.resource);
    await promote(cluster, plan, options);
  } catch (error) {
    if (options.json) printJson({ ...facts, ...describeEnd(error) } satisfies SalvageReport);
    throw error;
  }
  const why = `${plan.node} is the master`;
  if (options.json)
    printJson({ ...facts, outcome: 'salvaged', code: 'salvaged', why } satisfies SalvageReport);
  else print(`${why}. The other members copy from it; baton status shows when they are in sync.`);
}

export function addSalvage(program: Command): void {
  program
    .command('salvage')
    .description('when no member may be promoted, show what going on would lose, and promote one if told to')
    .argument('[node]', 'whose copy to go on with (default: the best that is running)')
    .option('--accept-data-loss', 'promote it; without this, nothing is changed')
    .addOption(durationOption('--timeout <duration>', 'how long to wait for it to serve', '5m'))
    .option('--resource <id>', 'the resource, if the cluster has several')
    .option('--json', 'print JSON')
    .option('--yes', 'do not ask')
    .action(salvage);
}
