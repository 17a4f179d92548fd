import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { findElectionTimer, findEnd, findLastIndex } from '../../../agents/lib/ovsdb/raft-log';
import { Damage } from '../../../agents/lib/ovsdb/records';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import type { Problem, SchemaId } from '../../../schemas/member-report';
import { identifySchema } from '../../../schemas/ovsdb-schema';
import type { SalvageReport } from '../../../schemas/salvage';
import type { RaftBackend } from '../../backends/raft/backend';
import { carryRecords, listPresent, listSeats, listSilent } from '../../backends/raft/decide/seats';
import { fetchLog, openShell, requireServer } from '../../backends/raft/files';
import { discardStaged, stageCluster } from '../../backends/raft/found';
import { withRepairLock } from '../../backends/raft/lock';
import type { RaftView } from '../../backends/raft/observe';
import {
  listDown,
  listLiveSchemas,
  type Repair,
  requireFree,
  stopAll,
  switchCluster,
  whileHeld,
} from '../../backends/raft/replace';
import { type MemberCommands, requireMember } from '../../core/backend';
import { joinWords } from '../../core/decide/shell-words';
import { describeFailure, Exit, Refusal, refuseIf, unlessRefused } from '../../core/exit';
import { confirm } from '../../core/terminal/confirm';
import { chooseSay, print, printJson, warn } from '../../core/terminal/print';
import { catchSignals, interruptibly } from '../../core/terminal/signals';
import { flatten } from '../../snapshots/files/flatten';
import { scanFile } from '../../snapshots/files/scan';
import { withScratch } from '../../snapshots/files/scratch';
import { makeSeed } from '../../snapshots/files/seed';
import { measureCluster, readRecordsIn } from '../../snapshots/observe';
import {
  type Choice,
  listLeaderless,
  type LogCopy,
  planRaftSalvage,
  type RaftPlan,
  rankCopies,
  refuseRivals,
  surveyRaft,
} from './decide/raft';
import { formatRaftSurvey } from './format';
import type { SalvageOptions } from './salvage';

const WHAT = 'baton salvage';

export type RaftSalvageOptions = SalvageOptions & MemberCommands & { down?: string[] };

/** A file that cannot be fetched may be the freshest, so that is an error. One that is no log is just no copy. */
function readCopies(seen: RaftView, keys: string[], signal: AbortSignal): Promise<LogCopy[]> {
  return withScratch(measureCluster(seen), async (folder) => {
    const copies: LogCopy[] = [];
    for (const key of keys) {
      for (const node of listPresent(seen.cluster)) {
        const isMissing = requireServer(seen, node, key).storage === 'missing';
        try {
          const log = isMissing
            ? undefined
            : await fetchLog(seen, { node, key }, join(folder, 'log'), signal);
          const end = log?.entries[0] && findEnd(log);
          copies.push({ node, key, cid: log?.cid, end, damage: log?.damage });
        } catch (error) {
          if (!(error instanceof Damage)) throw error;
          copies.push({ node, key, damage: error.message });
        }
      }
    }
    return copies;
  });
}

/** An entry that its holder does not know to be committed may have been acknowledged all the same, and is kept. */
function stageFrom(
  seen: RaftView,
  node: string,
  database: DatabaseSpec,
  signal: AbortSignal,
): Promise<{ cid: string; schema: SchemaId }> {
  const { key } = database;
  const { cluster } = seen;
  return withScratch(3 * measureCluster(seen), async (folder) => {
    const [clustered, seed] = [join(folder, 'log'), join(folder, `${key}.db`)];
    const log = await fetchLog(seen, { node, key }, clustered, signal);
    await flatten(clustered, log, seed, { signal });
    await rm(clustered);
    const hasRecords = key === cluster.raft.databases[0]?.key;
    const records = hasRecords ? carryRecords(cluster, await readRecordsIn(seed, signal)) : undefined;
    await makeSeed(seed, { ...database, records }, signal);
    const founding = { electionTimer: findElectionTimer(log), after: findLastIndex(log), signal };
    const cid = await stageCluster(openShell(seen), { ...founding, seed, seats: listSeats(cluster, key) });
    return { cid, schema: identifySchema((await scanFile(seed, database, signal)).schema) };
  });
}

async function refound(repair: Repair, seen: RaftView, plan: RaftPlan, choice: Choice): Promise<Problem[]> {
  const { backend, signal } = repair;
  const { cluster } = seen;
  const keys = Object.keys(plan.sources);
  const [sources, cids] = [{ ...plan.sources }, {} as Record<string, string>];
  const schemas: Record<string, SchemaId | undefined> = listLiveSchemas(cluster);
  async function stage(): Promise<void> {
    // Only now do the logs hold still: a member that came back for a moment may have let some writes through.
    const copies = await readCopies(seen, keys, signal);
    for (const database of backend.specify(seen).databases.filter(({ key }) => keys.includes(key))) {
      const { key } = database;
      const [freshest] = cluster.raft.databases.flatMap((each) =>
        each.key === key ? rankCopies(copies, each) : [],
      );
      const node = (sources[key] = choice.node ?? freshest?.node ?? '');
      repair.say(`Founding ${database.name} anew, from ${node}'s copy.`);
      const staged = await stageFrom(seen, node, database, signal);
      [cids[key], schemas[key]] = [staged.cid, staged.schema];
    }
  }
  const nodes = listPresent(cluster);
  try {
    await whileHeld(backend, seen, { nodes, schemas }, () => stopAll(repair, seen, stage));
    // The freshest file stays where a second salvage would look for it, until a majority has the new one.
    const replacement = { cids, last: Object.values(sources) };
    const switched = await whileHeld(backend, seen, { nodes, schemas }, () =>
      switchCluster(repair, seen, replacement),
    );
    return switched.warnings;
  } finally {
    await discardStaged(
      openShell(seen),
      keys.flatMap((key) => listSeats(cluster, key)),
    );
  }
}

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
