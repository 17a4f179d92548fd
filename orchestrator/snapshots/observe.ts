import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { OVN_DATABASES } from '../../agents/lib/ovsdb/ovn-layout';
import type { RaftLog } from '../../agents/lib/ovsdb/raft-log';
import { type Access, chooseBackend } from '../backends/choose';
import { pickRecords } from '../backends/raft/decide/node-answer';
import { fetchLog } from '../backends/raft/files';
import type { RaftView } from '../backends/raft/observe';
import type { View } from '../core/backend';
import { warn } from '../core/terminal/print';
import { flatten } from './files/flatten';
import { scanFile } from './files/scan';
import { withScratch } from './files/scratch';

const [NORTHBOUND] = OVN_DATABASES;

/** The size of the largest file that a member has of each database, all together. */
export const measureCluster = ({ cluster: { members, raft } }: RaftView): number =>
  raft.databases
    .map(({ key }) => Math.max(0, ...members.map((member) => member.raft?.servers[key]?.bytes ?? 0)))
    .reduce((sum, bytes) => sum + bytes, 0);

/**
 * Writes the data of some member's file to `to`, whatever state the cluster is in, and gives what `use` makes of it. It
 * goes on to the next member if either fails, since a restore is the mend for files that cannot be read.
 */
export async function useAnyCopy<T>(
  seen: RaftView,
  key: string,
  to: string,
  use: (log: RaftLog) => Promise<T>,
  signal?: AbortSignal,
): Promise<T | undefined> {
  const { members, raft } = seen.cluster;
  const { cid } = raft.databases.find((each) => each.key === key) ?? {};
  const holders = members
    .flatMap(({ node, raft: own }) =>
      cid && own?.servers[key]?.cid === cid ? { node, ...own.servers[key] } : [],
    )
    .sort((a, b) => (b.status?.commitIndex ?? 0) - (a.status?.commitIndex ?? 0));
  for (const { node } of holders) {
    try {
      const log = await fetchLog(seen, { node, key }, `${to}.raft`, signal);
      await flatten(`${to}.raft`, log, to, { signal });
      return await use(log);
    } catch {
      signal?.throwIfAborted();
    } finally {
      await Promise.all([`${to}.raft`, to].map((file) => rm(file, { force: true })));
    }
  }
  return undefined;
}

export const readRecordsIn = async (file: string, signal?: AbortSignal): Promise<Record<string, string>> =>
  pickRecords([...((await scanFile(file, NORTHBOUND, signal)).row?.map ?? [])]);

/** The locations are among the records, and are most needed when no Northbound server is left to give those. */
export async function recallRecords(seen: RaftView): Promise<RaftView> {
  const { cluster } = seen;
  if (cluster.raft.records) return seen;
  const records = await withScratch(2 * measureCluster(seen), (folder) => {
    const file = join(folder, 'nb.db');
    return useAnyCopy(seen, NORTHBOUND.key, file, () => readRecordsIn(file));
  });
  if (!records) warn('no Northbound can be read, so only the built-in location is known');
  return { ...seen, cluster: { ...cluster, raft: { ...cluster.raft, records } } };
}

/** A look that is enough to find the snapshots. */
export async function observeStored(access: Access): Promise<View> {
  const backend = await chooseBackend(access);
  return backend.name === 'raft'
    ? recallRecords(await backend.observe(access.resource))
    : backend.observe(access.resource);
}
