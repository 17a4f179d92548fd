import { isDeepStrictEqual } from 'node:util';
import type { Problem } from '../../../schemas/member-report';
import type { SalvageReport } from '../../../schemas/salvage';
import type { RaftBackend } from '../../backends/raft/backend';
import { listPresent, listSilent } from '../../backends/raft/decide/seats';
import { withRepairLock } from '../../backends/raft/lock';
import type { RaftView } from '../../backends/raft/observe';
import { listDown, requireFree } from '../../backends/raft/replace';
import { type MemberCommands, requireMember } from '../../core/backend';
import { joinWords } from '../../core/decide/shell-words';
import { describeFailure, Exit, Refusal, refuseIf, unlessRefused } from '../../core/exit';
import { confirm } from '../../core/terminal/confirm';
import { chooseSay, print, printJson, warn } from '../../core/terminal/print';
import { catchSignals, interruptibly } from '../../core/terminal/signals';
import {
  type Choice,
  listLeaderless,
  type LogCopy,
  planRaftSalvage,
  type RaftPlan,
  refuseRivals,
  surveyRaft,
} from './decide/raft';
import { formatRaftSurvey } from './format';
import { readCopies, refound } from './raft-refound';
import type { SalvageOptions } from './salvage';

const WHAT = 'baton salvage';

export type RaftSalvageOptions = SalvageOptions & MemberCommands & { down?: string[] };

function refuseUnaccepted({ cluster }: RaftView, plan: RaftPlan, choice: Choice): Refusal {
  const silent = cluster.raft.databases.flatMap((each) => listSilent(cluster, each));
  const isNeeded = refuseRivals(cluster, plan, choice.down)?.code === 'majority-unknown';
  const down = [...new Set([...choice.down, ...(isNeeded ? silent : [])])];
  const words = [choice.node ?? [], down.length > 0 ? ['--down', down.join(',')] : []].flat();
  const command = joinWords(['baton', 'salvage', ...words, '--accept-data-loss']);
  const first = isNeeded ? `make sure that ${down.join(' and ')} are off, and not only cut off, and ` : '';
  return new Refusal({ code: 'loss-not-accepted', why: `to accept the loss, ${first}run: ${command}` });
}

interface Shown {
  seen: RaftView;
  copies: LogCopy[];
  plan: RaftPlan;
  choice: Choice;
}

async function carryOut(backend: RaftBackend, shown: Shown, options: RaftSalvageOptions): Promise<Problem[]> {
  const { seen, copies, plan, choice } = shown;
  if (!options.acceptDataLoss) throw refuseUnaccepted(seen, plan, choice);
  refuseIf(refuseRivals(seen.cluster, plan, choice.down));
  const members = listPresent(seen.cluster);
  const requireNoUpdate = await requireFree({ backend, commands: options }, seen, members);
  await confirm(`Found a new cluster on ${members.join(', ')}, and accept that loss?`, options);

  return withRepairLock(backend, seen, WHAT, async () => {
    // The question may have stood for hours, and the answer holds only for the loss that was shown.
    const now = await backend.observe();
    requireNoUpdate(now.cluster);
    const again = unlessRefused(planRaftSalvage(now.cluster, copies, choice));
    refuseIf(refuseRivals(now.cluster, again, choice.down));
    if (!isDeepStrictEqual([again, listPresent(now.cluster)], [plan, members]))
      throw new Refusal({ code: 'changed', why: 'the members have changed since they were shown' });

    const { timeout, json } = options;
    const repair = { backend, commands: options, timeout, signal: catchSignals(), say: chooseSay(json) };
    const why = `to regain a majority, accepting the loss of: ${plan.losses[0]?.why ?? 'nothing known'}`;
    const { warnings } = await backend.store.recordOutcome(
      { resource: now.cluster.resource, what: WHAT, why },
      async () => ({
        warnings: await refound(repair, now, plan, choice),
        why: `a new cluster serves on ${members.join(', ')}`,
      }),
    );
    return warnings;
  });
}

/** Shows what going on from the freshest copies, or from those of `node`, would lose, and does so if told to. */
export async function salvageRaft(
  backend: RaftBackend,
  node: string | undefined,
  options: RaftSalvageOptions,
): Promise<void> {
  const { json } = options;
  const seen = await backend.observe(options.resource);
  const { cluster } = seen;
  const chosen = node === undefined ? undefined : requireMember(cluster, node).node;
  const choice = { node: chosen, down: listDown(cluster, options.down) };
  const keys = listLeaderless(cluster).map(({ key }) => key);
  const copies = keys.length > 0 ? await interruptibly((signal) => readCopies(seen, keys, signal)) : [];
  const plan = planRaftSalvage(cluster, copies, choice);
  const facts = surveyRaft(cluster, copies, plan);
  if (keys.length > 0) chooseSay(json)(...formatRaftSurvey(facts), '');
  let warnings: Problem[];
  try {
    warnings = await carryOut(backend, { seen, copies, plan: unlessRefused(plan), choice }, options);
  } catch (error) {
    if (json) printJson({ ...facts, ...describeFailure(error, 'failed') } satisfies SalvageReport);
    throw error;
  }
  const why = `a new cluster serves on ${listPresent(cluster).join(', ')}`;
  if (json) printJson({ ...facts, outcome: 'salvaged', code: 'salvaged', why } satisfies SalvageReport);
  else print(`${why.replace(/^a/, 'A')}. The old files are in baton snapshot list, as set-aside.`);
  for (const warning of warnings) warn(warning.why);
  if (warnings.some(({ code }) => code !== 'awaited')) process.exitCode = Exit.degraded;
}
