import type { Position } from '../../../schemas/position';
import { reportsHolding } from './master-step';
import type { Peer } from '../../lib/protocol/observed';
import { followersOf, namesOf, remoteOf } from './peers';
import { positionOf, reaches } from '../../lib/protocol/positions';

/** Once one backup holds the seal, the others get this long: each that misses it may cost a full copy. */
const STRAGGLER_MILLISECONDS = 1000;

/** Who holds the seal, and whether demote has waited enough for it. */
export function judgeSeal(
  seal: Record<string, Position>,
  peers: Peer[],
  waitedMilliseconds: number,
): { holders: string[]; done: boolean } {
  const holds = (peer: Peer): boolean =>
    reportsHolding(peer, seal) ||
    Object.entries(seal).every(([key, mark]) => reaches(positionOf(remoteOf(peer, key)?.copy), mark));
  const holders = namesOf(peers.filter(holds));
  const done =
    followersOf(peers).every(holds) || (holders.length > 0 && waitedMilliseconds >= STRAGGLER_MILLISECONDS);
  return { holders, done };
}
