import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { findElectionTimer, findEnd, findLastIndex } from '../../../agents/lib/ovsdb/raft-log';
import { Damage } from '../../../agents/lib/ovsdb/records';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import type { Problem, SchemaId } from '../../../schemas/member-report';
import { identifySchema } from '../../../schemas/ovsdb-schema';
import { carryRecords, listPresent, listSeats } from '../../backends/raft/decide/seats';
import { fetchLog, openShell, requireServer } from '../../backends/raft/files';
import { discardStaged, stageCluster } from '../../backends/raft/found';
import type { RaftView } from '../../backends/raft/observe';
import { listLiveSchemas, type Repair, stopAll, switchCluster, whileHeld } from '../../backends/raft/replace';
import { flatten } from '../../snapshots/files/flatten';
import { scanFile } from '../../snapshots/files/scan';
import { withScratch } from '../../snapshots/files/scratch';
import { makeSeed } from '../../snapshots/files/seed';
import { measureCluster, readRecordsIn } from '../../snapshots/observe';
import { type Choice, type LogCopy, type RaftPlan, rankCopies } from './decide/raft';

/** A file that cannot be fetched may be the freshest, so that is an error. One that is no log is just no copy. */
export function readCopies(seen: RaftView, keys: string[], signal: AbortSignal): Promise<LogCopy[]> {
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

/** Gives what is still amiss once the new cluster serves. */
export async function refound(
  repair: Repair,
  seen: RaftView,
  plan: RaftPlan,
  choice: Choice,
): Promise<Problem[]> {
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
