import type { Position } from '../../../schemas/position';
import { hasMissed } from '../../lib/protocol/lagging';
import type { Observed, Peer } from '../../lib/protocol/observed';

// Rule 6. Clients' writes do not move a position, so a backup that they no longer reach looks as good as any.
// Its source therefore names it in the CIB, and it is not promoted while it is named.

/** Of 200 ms each. The kernel's own patience and the write to the CIB take the rest of two seconds. */
export const LAGGING_ROUNDS = 5;

/** The source that says that `node`'s copy has missed writes, if any does. */
export const findLagReporter = (
  { lagging = {} }: Pick<Observed, 'lagging'>,
  node: string,
  position: Position | undefined,
): string | undefined =>
  Object.entries(lagging).find(([, record]) => position && hasMissed(record, node, position))?.[0];

/** A lasting connection to one database's peer listener. */
export interface Stream {
  from: string;
  stalled: boolean;
}

/** A node with several addresses may connect from one that it does not listen on. */
function hasStream({ report }: Peer, peers: Peer[], streams: Stream[]): boolean {
  const own = streams.filter(({ from }) => from === report?.address);
  const unclaimed = streams.filter(({ from }) => !peers.some((peer) => peer.report?.address === from));
  return (own.length > 0 ? own : unclaimed).some(({ stalled }) => !stalled);
}

/** What a source knows of one database in one round. */
export interface Round {
  /** Its file has changed since the last round. */
  wrote: boolean;
  /** Its server is running. A dead one's followers have all that they will ever get. */
  alive: boolean;
  streams: Stream[];
  /** The members whose server has answered since the last round, with a copy from this term. */
  answered: string[];
}

/** By node: for how many rounds a write has not been known to have reached it. */
export type MissedRounds = Record<string, number>;

/** By its own stream, or by way of upstreams that are all reached themselves. The last stream is its upstream's to watch. */
function isReached(peer: Peer, peers: Peer[], round: Round, passed: Peer[] = []): boolean {
  if (!round.answered.includes(peer.node) || passed.includes(peer)) return false;
  const upstream = peers.find(({ node }) => node === peer.report?.source);
  return upstream
    ? isReached(upstream, peers, round, [...passed, peer])
    : hasStream(peer, peers, round.streams);
}

/** Counted in rounds and not in time, so that the watcher's own delays count for nothing. */
export function countMissedRounds(
  before: MissedRounds,
  watched: Peer[],
  peers: Peer[],
  round: Round,
): MissedRounds {
  return Object.fromEntries(
    watched.flatMap((peer) => {
      const rounds = isReached(peer, peers, round) ? undefined : before[peer.node];
      if (rounds === undefined) return round.wrote ? [[peer.node, 0]] : [];
      return [[peer.node, rounds + Number(round.alive)]];
    }),
  );
}

/** A master answers for every other member. An upstream does for its followers, until they are in sync elsewhere. */
export function listWatched(node: string, isMaster: boolean, peers: Peer[], named: string[]): Peer[] {
  return peers.filter(({ node: other, eligible, report }) => {
    if (isMaster) return eligible || report !== undefined;
    const hasLeft = report?.role === 'master' || report?.sync === 'in-sync';
    return report?.source === node || (named.includes(other) && !hasLeft);
  });
}

export const listLagging = (all: MissedRounds[]): string[] =>
  [
    ...new Set(
      all.flatMap((missedRounds) =>
        Object.keys(missedRounds).filter((node) => (missedRounds[node] ?? 0) >= LAGGING_ROUNDS),
      ),
    ),
  ].sort();
