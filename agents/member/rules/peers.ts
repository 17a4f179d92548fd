import type { Observed, Peer, RemoteDatabase } from '../../lib/protocol/observed';
import { isAhead, positionOf } from '../../lib/protocol/positions';

export const remoteOf = (peer: Peer | undefined, key: string): RemoteDatabase | undefined =>
  peer?.answer?.kind === 'answered' ? peer.answer.databases[key] : undefined;

/** The databases in which a master that is only partly within reach still takes writes. */
export const stillServing = ({ answer }: Peer): string[] =>
  answer?.kind === 'unreachable' ? (answer.serving ?? []) : [];

/** Rule 9: a member that Pacemaker has left running on a node that it no longer sees, and that takes writes or may. */
export const findOrphanMaster = (peers: Peer[]): Peer | undefined =>
  peers.find((peer) => {
    const { report, answer } = peer;
    const serves = answer?.kind === 'answered' ? answer.isMaster : stillServing(peer).length > 0;
    return report === undefined && (serves || answer?.kind === 'busy');
  });

export const isRunning = ({ report }: Peer): boolean => report !== undefined && report.role !== 'stopped';

/** Of `peers`, which all answered with a position, the one with the best copy of one database. */
export function bestPeer(peers: Peer[], key: string): Peer | undefined {
  const at = (peer: Peer): ReturnType<typeof positionOf> => positionOf(remoteOf(peer, key)?.copy);
  return peers.reduce<Peer | undefined>(
    (best, peer) => (!best || isAhead(at(peer), at(best)) ? peer : best),
    undefined,
  );
}

/** The peer that says itself that it is master. Of two, Pacemaker is about to demote one. */
export function findMaster({ peers, databases }: Pick<Observed, 'peers' | 'databases'>): Peer | undefined {
  const claiming = peers.filter(({ answer }) => answer?.kind === 'answered' && answer.isMaster);
  return bestPeer(claiming, databases[0]?.key ?? '');
}

/** The backups that follow this master or are about to, as far as their reports tell. */
export function followersOf(peers: Peer[]): Peer[] {
  return peers.filter(({ report }) => report?.role === 'backup' && report.sync !== 'detached');
}

export const namesOf = (peers: Peer[]): string[] => peers.map(({ node }) => node);
