import { reaches } from '../../../agents/lib/protocol/positions';
import type { DatabaseReport, SchemaId } from '../../../schemas/member-report';
import { findMaster, type Member, type Observed, type ObservedRaft } from '../../../schemas/observed';
import { formatPosition, type Position } from '../../../schemas/position';

export interface Source {
  member: Member;
  through: 'file' | 'peer listener' | 'VIP';
}

const listFiles = (members: Member[], here: string | undefined): Source[] =>
  members.filter(({ node }) => node === here).map((member) => ({ member, through: 'file' }));

const listFilesThenPeers = (members: Member[], here: string | undefined): Source[] => [
  ...listFiles(members, here),
  ...members.map((member): Source => ({ member, through: 'peer listener' })),
];

/**
 * Where a snapshot can be taken from, the least disturbing first. Reading a file disturbs no one; a server stalls
 * while it gives a copy, and whoever follows it falls behind. `here` is the node whose files can be read, if any.
 */
export function listSources(cluster: Observed, here: string | undefined): Source[] {
  const master = findMaster(cluster);
  if (!master) return [];
  // The stock agent does not say which of its backups are in sync.
  if (cluster.agent === 'stock') return [...listFiles([master], here), { member: master, through: 'VIP' }];

  const isFollowed = ({ node }: Member): number =>
    Number(cluster.members.some(({ role, report }) => role === 'backup' && report?.source === node));
  const backups = cluster.members
    .filter(({ sync }) => sync === 'in-sync')
    .sort((a, b) => isFollowed(a) - isFollowed(b));
  return [...listFilesThenPeers(backups, here), ...listFilesThenPeers([master], here)];
}

/** As `listSources`, but this node's file comes first even if it is the master's. */
export function listRehearsalSources(cluster: Observed, here: string): Source[] {
  const master = findMaster(cluster);
  const current = [...cluster.members.filter(({ sync }) => sync === 'in-sync'), ...(master ? [master] : [])];
  // A bundle's files are not at the host's paths, where stale ones may lie.
  return listFilesThenPeers(current, cluster.parent.kind === 'bundle' ? undefined : here);
}

/**
 * Reading a file disturbs no server, wherever it is. This node's spares the network, and the leaders' disks are the last
 * to be given work. One that seemed to lag may have caught up by the time it is read.
 */
export function listRaftSources({ quorum, members }: ObservedRaft, here: string | undefined): Source[] {
  const rank = ({ node, role, sync }: Member): number =>
    sync !== 'in-sync' ? 3 : node === here ? 0 : role === 'follower' ? 1 : 2;
  return members
    .filter(
      ({ report, raft }) =>
        quorum && report && Object.values(raft?.servers ?? {}).every(({ connected }) => connected),
    )
    .sort((a, b) => rank(a) - rank(b))
    .map((member) => ({ member, through: 'file' }));
}

/** Why a copy is not the data that the master had reported. A backup that reconnects is empty for a while. */
export function findStaleness(
  copy: { schema: SchemaId; position: Position | null },
  { live, position }: Partial<DatabaseReport> = {},
): string | undefined {
  if (live && copy.schema.hash !== live.hash) return 'it is not on the live schema';
  if (!position || reaches(copy.position ?? undefined, position)) return undefined;
  return copy.position
    ? `it is at ${formatPosition(copy.position)}, and the master at ${formatPosition(position)}`
    : 'it has no position';
}
