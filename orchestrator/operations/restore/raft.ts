import { copyFile, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { OWN_KEY } from '../../../agents/lib/ovsdb/decide/connection-rows';
import { DEFAULT_ELECTION_TIMER, findElectionTimer, findLastIndex } from '../../../agents/lib/ovsdb/raft-log';
import { readMap } from '../../../agents/lib/ovsdb/transact';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import type { Problem, SchemaId } from '../../../schemas/member-report';
import { identifySchema } from '../../../schemas/ovsdb-schema';
import type { Restoration } from '../../../schemas/snapshot';
import type { RaftBackend } from '../../backends/raft/backend';
import { clusterSchema } from '../../backends/raft/decide/node-answer';
import { carryRecords, listPresent, listSeats } from '../../backends/raft/decide/seats';
import { fetchInstalled, openShell } from '../../backends/raft/files';
import { discardStaged, stageCluster } from '../../backends/raft/found';
import { withRepairLock } from '../../backends/raft/lock';
import type { RaftView } from '../../backends/raft/observe';
import {
  listDown,
  type Repair,
  requireFree,
  stopAll,
  switchCluster,
  whileHeld,
} from '../../backends/raft/replace';
import type { MemberCommands } from '../../core/backend';
import { findMember } from '../../core/decide/members';
import { describeFailure, Refusal, refuseIf } from '../../core/exit';
import { catchSignals, interruptibly, refuseIfAborted } from '../../core/terminal/signals';
import { catchDamage, checkCopy, useFirstGood } from '../../snapshots/check';
import { convertFile } from '../../snapshots/files/flatten';
import { withScratch } from '../../snapshots/files/scratch';
import { isSeed, type Listeners, makeSeed, readListeners } from '../../snapshots/files/seed';
import type { Copy } from '../../snapshots/found';
import { findSnapshot } from '../../snapshots/list';
import { measureCluster, recallRecords, useAnyCopy } from '../../snapshots/observe';
import { describeSkew, planSchemas, refuseRaftRestore } from './decide/raft';
import { listLastWrites, type RestoreCall } from './restore';
import { requireSameSet } from './stage';

const WHAT = 'baton snapshot restore';

export interface RaftRestoreCall extends Omit<RestoreCall, 'backend'>, MemberCommands {
  backend: RaftBackend;
  resource?: string;
  down?: string[];
}

interface Work {
  seen: RaftView;
  databases: DatabaseSpec[];
  folder: string;
  signal: AbortSignal;
}

/** What the new cluster takes over from the one that it replaces. */
interface Inherited {
  electionTimer: number;
  after?: number;
  listeners?: Listeners;
}

interface Seed extends Inherited {
  key: string;
  seed: string;
  schema: SchemaId;
  lastWrite?: number;
}

const seedIn = ({ folder }: Work, key: string): string => join(folder, `${key}.db`);

async function inherit(
  { seen, folder, signal }: Work,
  { key, globalTable }: DatabaseSpec,
): Promise<Inherited> {
  const file = join(folder, 'current.db');
  const { electionTimer, index } = seen.cluster.raft.databases.find((each) => each.key === key) ?? {};
  const read = await useAnyCopy(
    seen,
    key,
    file,
    async (log) => ({
      electionTimer: electionTimer ?? findElectionTimer(log),
      after: Math.max(index ?? 0, findLastIndex(log)),
      listeners: await readListeners(file, globalTable, signal),
    }),
    signal,
  );
  return read ?? { electionTimer: electionTimer ?? DEFAULT_ELECTION_TIMER, after: index };
}

/**
 * The snapshot's own may be for another site, or name keys that are gone, and the members would then not even reach each
 * other. They count only where the cluster has none, and never the row that Pacemaker's agent keeps for its VIP.
 */
async function chooseListeners(
  work: Work,
  database: DatabaseSpec,
  current: Listeners = {},
): Promise<Listeners> {
  if (current.connections) return current;
  const { connections = {} } = await readListeners(
    seedIn(work, database.key),
    database.globalTable,
    work.signal,
  );
  const rows = Object.entries(connections).filter(
    ([, { external_ids: ids }]) => !ids || !readMap(ids).has(OWN_KEY),
  );
  return { ...current, connections: Object.fromEntries(rows) };
}

/** All or none. It gives why not, if so. */
async function convertSeeds(work: Work, keys: string[]): Promise<string | undefined> {
  const { seen, signal } = work;
  const converted = (key: string): string => `${seedIn(work, key)}.converted`;
  for (const database of work.databases.filter(({ key }) => keys.includes(key))) {
    const { key, name } = database;
    await makeSeed(seedIn(work, key), database, signal);
    await copyFile(seedIn(work, key), converted(key));
    const installed = await fetchInstalled(seen, listPresent(seen.cluster)[0] ?? '', key);
    const failure = await convertFile(converted(key), installed, signal);
    if (failure !== undefined || !(await isSeed(converted(key), database, signal)))
      return `${name} cannot be converted: ${failure ?? 'its rows break an index, a reference or a row limit'}`;
  }
  for (const key of keys) await rename(converted(key), seedIn(work, key));
  return undefined;
}

async function prepareSeeds(work: Work, copy: Copy): Promise<{ seeds: Seed[]; notes: Problem[] }> {
  const { seen, databases, signal } = work;
  const { cluster } = seen;
  requireSameSet(copy, databases);
  const checked = await checkCopy(copy, { fileFor: (key) => seedIn(work, key), signal });
  const schemas = Object.fromEntries(
    checked.map(({ database, scan }) => [database.key, identifySchema(clusterSchema(scan.schema))]),
  );
  const { convert, warning } = planSchemas(cluster, schemas);
  const blocked = await catchDamage('a file', () => convertSeeds(work, convert));
  const installed = findMember(cluster, listPresent(cluster)[0])?.report?.databases;

  const seeds: Seed[] = [];
  for (const [at, database] of databases.entries()) {
    const { key } = database;
    const inherited = await inherit(work, database);
    const listeners = await chooseListeners(work, database, inherited.listeners);
    const records = at === 0 ? carryRecords(cluster, cluster.raft.records) : undefined;
    const seed = seedIn(work, key);
    await catchDamage(`${key}.db`, () => makeSeed(seed, { ...database, records, listeners }, signal));
    const schema =
      blocked === undefined && convert.includes(key) ? installed?.[key]?.installed : schemas[key];
    const { lastWrite } = checked.find((each) => each.database.key === key)?.scan ?? {};
    if (schema) seeds.push({ ...inherited, key, seed, schema, lastWrite });
  }
  const note = blocked === undefined ? warning : describeSkew(blocked);
  const unread = seeds.flatMap(({ key, listeners }) => {
    const why = `no member's file of ${key} can be read, so the snapshot's own listeners and keys are used`;
    return listeners ? [] : { code: 'nothing-inherited', why };
  });
  return { seeds, notes: [...(note ? [note] : []), ...unread] };
}

/** Nothing is stopped until every member has its new files beside the old ones. */
async function replaceData(
  repair: Repair,
  seen: RaftView,
  seeds: Seed[],
  recheck: () => Promise<RaftView>,
): ReturnType<typeof switchCluster> {
  const { backend, signal } = repair;
  const { cluster } = seen;
  const cids: Record<string, string> = {};
  try {
    repair.say('Sending the new files to the members.');
    for (const seed of seeds) {
      const founding = { ...seed, seats: listSeats(cluster, seed.key), signal };
      cids[seed.key] = await stageCluster(openShell(seen), founding).catch((error: unknown) => {
        refuseIfAborted(signal);
        throw new Refusal({ code: 'not-staged', why: describeFailure(error).why });
      });
    }
    const now = await recheck();
    refuseIfAborted(signal);
    const schemas = Object.fromEntries(seeds.map(({ key, schema }) => [key, schema]));
    return await whileHeld(backend, now, { nodes: listPresent(cluster), schemas }, async () => {
      await stopAll(repair, now, () => Promise.resolve());
      return switchCluster(repair, now, { cids });
    });
  } finally {
    await discardStaged(
      openShell(seen),
      seeds.flatMap(({ key }) => listSeats(cluster, key)),
    );
  }
}

async function restoreLocked(call: RaftRestoreCall, first: RaftView, down: string[]): Promise<Restoration> {
  const { backend, say, timeout } = call;
  const members = listPresent(first.cluster);
  const requireNoUpdate = await requireFree({ backend, commands: call }, first, members);
  const seen = await recallRecords(first);
  const { found, warnings: unseen } = await findSnapshot(seen, call.name, call);
  const { databases } = backend.specify(seen);

  /** The question may have stood for hours, and the seeds hold the records as they were before it. */
  async function recheck(): Promise<RaftView> {
    const now = await backend.observe();
    requireNoUpdate(now.cluster);
    refuseIf(refuseRaftRestore(now.cluster, down));
    const [before, after] = [seen, now].map(({ cluster }) => [
      listPresent(cluster),
      cluster.raft.records ?? seen.cluster.raft.records,
    ]);
    if (isDeepStrictEqual(before, after)) return now;
    throw new Refusal({ code: 'changed', why: "the members, or Baton's records, have changed meanwhile" });
  }

  return withScratch(3 * found.bytes + 2 * measureCluster(seen), async (folder) => {
    say(`Verifying ${found.name}.`);
    const { result, warnings } = await interruptibly((signal) =>
      useFirstGood(found, 'restored', (copy) => prepareSeeds({ seen, databases, folder, signal }, copy)),
    );
    const { name, created } = found;
    const plan: Restoration = {
      ...{ name, created, lastWrites: listLastWrites(result.seeds), node: seen.cluster.raft.own, members },
      ...{ outcome: 'dry-run', kept: [], warnings: [...unseen, ...warnings, ...result.notes] },
    };
    if (!(await call.approve(plan))) return plan;

    const repair = { backend, commands: call, say, timeout, signal: catchSignals() };
    const entry = { resource: seen.cluster.resource, what: WHAT, why: `to go back to ${name}` };
    const done = await backend.store.recordOutcome(entry, async () => ({
      ...(await replaceData(repair, seen, result.seeds, recheck)),
      why: `restored on ${members.join(', ')}`,
    }));
    const skew = result.notes.filter(({ code }) => code === 'schema-skew');
    return {
      ...plan,
      outcome: 'restored',
      kept: done.kept[plan.node] ?? [],
      warnings: [...skew, ...done.warnings],
    };
  });
}

/** Founds a new cluster from a snapshot, in place of the one that the members have. It may be repeated at any point. */
export async function restoreRaft(call: RaftRestoreCall): Promise<Restoration> {
  const seen = await call.backend.observe(call.resource);
  const down = listDown(seen.cluster, call.down);
  refuseIf(refuseRaftRestore(seen.cluster, down));
  return withRepairLock(call.backend, seen, WHAT, () => restoreLocked(call, seen, down));
}
