import type { Member, ObservedRaft } from '../../../../schemas/observed';
import {
  type Awaited,
  AWAITED_KEY,
  majorityOf,
  type RaftDatabase,
  readAwaited,
} from '../../../../schemas/raft';
import { formatRecord, readRecord, valueOf } from '../../../../schemas/record';
import { findMember } from '../../../core/decide/members';
import { refuse, type Refused } from '../../../core/decide/progress';
import { Names, NAMES_KEY } from './names';

// Who is to be in a cluster that is founded anew, or is to join one, and at which address.

/** Where a member has one database. */
export interface Seat {
  node: string;
  file: string;
  /** Such as `ssl:192.0.2.1:6643`. */
  address: string;
}

export const isPresent = ({ raft }: Member): boolean => raft?.unreached === undefined;

export const listPresent = ({ members }: ObservedRaft): string[] =>
  members.filter(isPresent).map(({ node }) => node);

/** Its file may be gone, and so may its place among the voters. */
export function findAddress(cluster: ObservedRaft, node: string, key: string): string | undefined {
  const { voters = [] } = cluster.raft.databases.find((each) => each.key === key) ?? {};
  const own = findMember(cluster, node)?.raft?.servers[key]?.address;
  const voting = voters.filter((voter) => voter.node === node).map(({ address }) => address);
  return (
    voting.find((address) => address === own) ??
    voting[0] ??
    readAwaited(cluster.raft.records)[node]?.[key] ??
    own
  );
}

export function findSeat(cluster: ObservedRaft, node: string, key: string): Seat | undefined {
  const file = findMember(cluster, node)?.raft?.servers[key]?.paths.file;
  const address = findAddress(cluster, node, key);
  return file === undefined || address === undefined ? undefined : { node, file, address };
}

export const listSeats = (cluster: ObservedRaft, key: string): Seat[] =>
  listPresent(cluster).flatMap((node) => findSeat(cluster, node, key) ?? []);

export function refuseUnseated(cluster: ObservedRaft, nodes: string[], keys: string[]): Refused | undefined {
  for (const node of nodes) {
    const key = keys.find((each) => !findSeat(cluster, node, each));
    if (key === undefined) continue;
    const why = `no member has a file that tells the RAFT address of ${node}'s ${key} server; start that server, so that it makes one`;
    return refuse('no-address', why);
  }
  return undefined;
}

/** Whether some server that answers is in touch with one of this node's. */
export const isAlive = ({ members }: ObservedRaft, { key, voters }: RaftDatabase, node: string): boolean =>
  members
    .flatMap(({ raft }) => raft?.servers[key]?.status?.peers ?? [])
    .some(({ id, connected }) => connected && voters.some((voter) => voter.id === id && voter.node === node));

/** The voters whose nodes cannot be asked. */
export const listSilent = (cluster: ObservedRaft, { voters }: RaftDatabase): string[] =>
  voters.flatMap(({ node, stale }) => (stale || listPresent(cluster).includes(node) ? [] : node));

/**
 * A new cluster must not serve beside the old one. A node that is off and one that is cut off look alike from here, so
 * if the silent could be a majority, only the operator can say that they are `down`.
 */
export function refuseRival(
  cluster: ObservedRaft,
  database: RaftDatabase,
  down: string[],
): Refused | undefined {
  const silent = listSilent(cluster, database);
  const alive = silent.find((node) => isAlive(cluster, database, node));
  if (alive !== undefined) {
    const { unreached = '' } = findMember(cluster, alive)?.raft ?? {};
    return refuse(
      'no-login',
      `${alive} is still in touch with the cluster, and cannot be asked: ${unreached}`,
    );
  }
  const doubtful = silent.filter((node) => !down.includes(node));
  if (doubtful.length < majorityOf(database.voters.length)) return undefined;
  const why = `${silent.join(' and ')} do not answer, and if they are only cut off they still take writes. Make sure that they are off, and say so with --down ${silent.join(',')}`;
  return refuse('majority-unknown', why);
}

/**
 * The two records that keep members in view until they have joined: with those in `away`, and without those that are
 * `settled`. Undefined is no record.
 */
export function recordAwaited(
  cluster: ObservedRaft,
  records: Record<string, string> | undefined,
  { away = [], settled = [] }: { away?: string[]; settled?: string[] },
): Record<string, string | undefined> {
  const addressesOf = (node: string): Awaited[string] =>
    Object.fromEntries(
      cluster.raft.databases.flatMap(({ key }) => {
        const address = findAddress(cluster, node, key);
        return address === undefined ? [] : [[key, address]];
      }),
    );
  const earlier = Object.entries(readAwaited(records)).filter(([node]) => !settled.includes(node));
  const awaited = {
    ...Object.fromEntries(earlier),
    ...Object.fromEntries(away.map((node) => [node, addressesOf(node)])),
  };
  const names = {
    ...valueOf(readRecord(Names, records?.[NAMES_KEY])),
    ...Object.fromEntries(cluster.members.map(({ node, raft }) => [raft?.address ?? node, node])),
  };
  return {
    [AWAITED_KEY]: Object.keys(awaited).length > 0 ? formatRecord(awaited) : undefined,
    [NAMES_KEY]: formatRecord(names),
  };
}

/** A new cluster's records: the old one's, and the members that it misses. */
export function carryRecords(
  cluster: ObservedRaft,
  records: Record<string, string> = {},
): Record<string, string> {
  const settled = listPresent(cluster);
  const away = cluster.members.filter((member) => !isPresent(member)).map(({ node }) => node);
  const all = Object.entries({ ...records, ...recordAwaited(cluster, records, { away, settled }) });
  return Object.fromEntries(all.flatMap(([key, text]) => (text === undefined ? [] : [[key, text]])));
}
