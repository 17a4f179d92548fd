import { copyFile, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { OWN_KEY } from '../../../agents/lib/ovsdb/decide/connection-rows';
import { DEFAULT_ELECTION_TIMER, findElectionTimer, findLastIndex } from '../../../agents/lib/ovsdb/raft-log';
import { readMap } from '../../../agents/lib/ovsdb/transact';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import type { Problem, SchemaId } from '../../../schemas/member-report';
import { identifySchema } from '../../../schemas/ovsdb-schema';
import { clusterSchema } from '../../backends/raft/decide/node-answer';
import { carryRecords, listPresent } from '../../backends/raft/decide/seats';
import { fetchInstalled } from '../../backends/raft/files';
import type { RaftView } from '../../backends/raft/observe';
import { findMember } from '../../core/decide/members';
import { catchDamage, checkCopy } from '../../snapshots/check';
import { convertFile } from '../../snapshots/files/flatten';
import { isSeed, type Listeners, makeSeed, readListeners } from '../../snapshots/files/seed';
import type { Copy } from '../../snapshots/found';
import { useAnyCopy } from '../../snapshots/observe';
import { describeSkew, planSchemas } from './decide/raft';
import { requireSameSet } from './stage';

// Makes a snapshot into what a new RAFT cluster is founded from.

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

export interface Seed extends Inherited {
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

export async function prepareSeeds(work: Work, copy: Copy): Promise<{ seeds: Seed[]; notes: Problem[] }> {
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
