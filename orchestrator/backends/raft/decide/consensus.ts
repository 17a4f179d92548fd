import { type ClusterStatus, hostOf, isRefounded, majorityOf, type Peer } from '../../../../schemas/raft';
import type { NodeAnswer, ServerAnswer } from './node-answer';

// What the servers of one database amount to, when each has only its own view.

/** A node that was asked. */
export interface Asked {
  /** The host of its RAFT address. */
  host: string;
  answer?: NodeAnswer;
  error?: string;
}

export interface Consensus {
  cid?: string;
  /** The leader, or else the running server of that cluster that is furthest. */
  best?: ServerAnswer & { status: ClusterStatus };
  voters: (Pick<Peer, 'id' | 'address'> & { heard: boolean; stale: boolean })[];
  /** Addresses. */
  leader?: string;
  goneLeader?: string;
  hasMajority: boolean;
}

/** Milliseconds that a message may be late for the load of either end. */
const GRACE = 1000;

export const listHosts = ({ host, answer }: Asked): string[] => [
  host,
  ...Object.values(answer?.servers ?? {}).flatMap(({ address }) => (address ? hostOf(address) : [])),
];

export const findAsked = <T extends Asked>(nodes: T[], address: string): T | undefined =>
  nodes.find((node) => listHosts(node).includes(hostOf(address)));

/** A leader and its followers exchange a message three times in each period of the timer. */
const hears = ({ electionTimer, sid }: ClusterStatus, { id, connected, silence = 0 }: Peer): boolean =>
  sid.startsWith(id) || (connected && silence <= electionTimer / 3 + GRACE);

const listVoters = ({ status, filed }: ServerAnswer): Pick<Peer, 'id' | 'address'>[] =>
  status?.peers ?? filed;

/**
 * A cluster that a restore or a salvage has founded replaces every earlier one, unless that was cut short before a
 * majority had its files. A member that has founded a cluster by mistake is its only voter.
 */
function chooseCluster(servers: ServerAnswer[]): string | undefined {
  const date = (server: ServerAnswer): number => {
    const { cid, reached = 0 } = server;
    const rivals = servers.filter((other) => other.cid !== undefined && other.cid !== cid);
    const voters = listVoters(server);
    const lost = voters.filter(({ address }) => rivals.some((other) => other.address === address));
    return isRefounded(reached) && lost.length < majorityOf(voters.length) ? reached : 0;
  };
  const weigh = ({ cid }: ServerAnswer): number => {
    const alike = servers.filter((other) => other.cid === cid);
    return Math.max(...alike.map((other) => listVoters(other).length)) * 100 + alike.length;
  };
  return servers.filter(({ cid }) => cid).sort((a, b) => date(b) - date(a) || weigh(b) - weigh(a))[0]?.cid;
}

/** A member that is cut off raises its term with every election that it loses, so the term alone says little. */
function chooseBest(servers: ServerAnswer[]): Consensus['best'] {
  const running = servers.flatMap(({ status, ...rest }) =>
    status && !['joining', 'left'].includes(status.membership) ? { ...rest, status } : [],
  );
  const following = running.filter(({ status }) => status.leader !== undefined);
  const isLeader = ({ role }: ClusterStatus): number => Number(role === 'leader');
  return (
    following.sort(({ status: a }, { status: b }) => b.term - a.term || isLeader(b) - isLeader(a))[0] ??
    running.sort(({ status: a }, { status: b }) => b.commitIndex - a.commitIndex)[0]
  );
}

function isStale(nodes: Asked[], key: string, voter: Pick<Peer, 'id' | 'address'>, peers: Peer[]): boolean {
  const { sid, address } = findAsked(nodes, voter.address)?.answer?.servers[key] ?? {};
  if (sid !== undefined && address === voter.address) return !sid.startsWith(voter.id);
  // Of those that share an address, only the last to be heard can be there still.
  const [last] = peers
    .filter((peer) => peer.address === voter.address)
    .sort((a, b) => (a.silence ?? Infinity) - (b.silence ?? Infinity));
  return last?.silence !== undefined && last.id !== voter.id;
}

function findLeader(nodes: Asked[], key: string, status: ClusterStatus | undefined): Partial<Consensus> {
  const peer = status?.peers.find(({ id }) => id === status.leader);
  if (!status || !peer) return {};
  const there = findAsked(nodes, peer.address)?.answer?.servers[key];
  if (status.role === 'leader' || there?.state === 'busy') return { leader: peer.address };
  // One that was asked a moment before it won is not the leader by its own word yet.
  const isThere = there ? there.state === 'running' && there.sid?.startsWith(peer.id) : true;
  return isThere && hears(status, peer) ? { leader: peer.address } : { goneLeader: peer.address };
}

export function findConsensus(nodes: Asked[], key: string): Consensus {
  const all = nodes.flatMap(({ answer }) => answer?.servers[key] ?? []);
  const cid = chooseCluster(all);
  const servers = all.filter((server) => cid !== undefined && server.cid === cid);
  const best = chooseBest(servers);
  const leading = best?.status.role === 'leader' ? best.status : undefined;
  const filed = servers.map(listVoters).sort((a, b) => b.length - a.length)[0] ?? [];
  const voters = (best?.status.peers ?? filed).map(({ id, address }) => {
    const peer = leading?.peers.find((each) => each.id === id);
    const isStopped = findAsked(nodes, address)?.answer?.servers[key]?.state === 'stopped';
    const stale = isStale(nodes, key, { id, address }, best?.status.peers ?? []);
    return { id, address, stale, heard: !!leading && !!peer && !isStopped && !stale && hears(leading, peer) };
  });
  voters.sort((a, b) => a.address.localeCompare(b.address, 'en', { numeric: true }));

  const { leader, goneLeader } = findLeader(nodes, key, best?.status);
  // Where the leader's node cannot be asked, its followers speak for it.
  const isUnasked = leader !== undefined && !findAsked(nodes, leader)?.answer;
  const followers = servers.filter(
    ({ connected, status }) => connected && status?.leader === best?.status.leader,
  );
  const support = isUnasked ? followers.length + 1 : voters.filter(({ heard }) => heard).length;
  return { cid, best, voters, leader, goneLeader, hasMajority: support >= majorityOf(voters.length) };
}

/** Whether it is a voter that follows the leader. */
export function follows({ cid, best, voters, hasMajority }: Consensus, server: ServerAnswer): boolean {
  const { status, connected } = server;
  return (
    hasMajority &&
    connected &&
    status?.membership === 'member' &&
    status.cid === cid &&
    status.term === best?.status.term &&
    voters.some(({ id, heard }) => status.sid.startsWith(id) && (heard || best.status.role !== 'leader'))
  );
}

/** What OVN's own clients go by. The only voter of a cluster may have founded it by mistake, which only the others show. */
export const servesByOwnWord = (server: ServerAnswer | undefined): boolean =>
  server?.connected === true &&
  !server.isInconsistent &&
  server.status?.membership === 'member' &&
  server.status.peers.length > 1;

/** How far a server must have applied to be in sync. A leader applies what it has committed before it serves again. */
export const findMark = ({ best }: Consensus): number =>
  best?.status.role === 'leader' ? best.status.commitIndex : Infinity;
