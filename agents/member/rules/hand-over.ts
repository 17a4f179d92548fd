import type { Floor } from '../../../schemas/floor';
import type { Position } from '../../../schemas/position';
import type { Database, Observed } from '../../lib/protocol/observed';
import { positionOf, samePosition, sameTerm } from '../../lib/protocol/positions';
import type { Step } from '../../lib/protocol/step';
import { findMaster, isRunning, namesOf, remoteOf } from './peers';
import type { Attributes } from './report';
import { UNFIT_SCORE } from './score';

// Rule 8. Each write to the CIB aborts Pacemaker's transition, so a hand-over's are made before it or after the VIP.

/** The master's floor, with a term reserved for its successor. `own` is the master's term. */
export function withSpareTerm(floor: Floor, own: number, { peers }: Pick<Observed, 'peers'>): Floor {
  const spare = namesOf(peers.filter(({ report }) => report?.role === 'backup' && report.quiet)).sort();
  if (floor.spare && floor.term > own) return { ...floor, spare };
  return spare.length > 0 ? { ...floor, term: floor.term + 1, spare } : { ...floor, spare: undefined };
}

/** Whether no one has taken the spare term: all others who may have done so answer from the floor's own term. */
export function isSpareTermFree({ node, databases, peers, floor, floorRecord }: Observed): boolean {
  if (!floor?.spare?.includes(node) || floor.salvage || floorRecord) return false;
  // One of two nodes keeps quorum when it is cut off, so it may have taken the term after this before it was fenced.
  if (peers.length === 1 && !peers[0]?.votes) return false;
  const others = floor.spare.filter((name) => name !== node);
  return databases.every(({ key }) => {
    const mark = floor.positions[key];
    const answered = peers.filter((peer) => sameTerm(positionOf(remoteOf(peer, key)?.copy), mark));
    return mark && mark.term < floor.term && others.every((name) => namesOf(answered).includes(name));
  });
}

/** Whether a seal that `holders` have can do without the floor for now: no copy that reaches the floor lacks it. */
export function mayFloorWait(
  { node, peers, floor, floorRecord }: Pick<Observed, 'node' | 'peers' | 'floor' | 'floorRecord'>,
  serving: Pick<Database, 'key' | 'note'>[],
  seal: Record<string, Position>,
  holders: string[],
): boolean {
  if (!floor?.spare || floor.salvage || floorRecord || holders.length === 0) return false;
  const { positions, spare } = floor;
  const others = [
    ...namesOf(peers.filter(isRunning)),
    ...floor.holders.filter((name) => name !== node),
    ...serving.flatMap(({ note }) => note?.followers ?? []),
  ];
  return (
    serving.every(({ key, note }) => key in seal && samePosition(positions[key], note?.record.at)) &&
    others.every((name) => holders.includes(name) && spare.includes(name))
  );
}

/** Whether a backup's news and its step would only abort a transition that is on its way to the VIP. */
export function mayNewsWait(observed: Observed, step: Step, { report, score }: Attributes): boolean {
  if (report.role !== 'backup' || report.unfit) return false;
  if (!['rest', 'wait', 'park', 'copy'].includes(step.kind)) return false;
  // A new master reports once it has the VIP.
  const master = findMaster(observed);
  if (master) return master.report?.role === 'backup';
  const { report: before, score: scored } = observed.published;
  // One whose server has died gives the role up by its score, and whoever notices first has lost nothing by that.
  const isLeaving = observed.peers.some(
    (peer) => peer.report?.role === 'master' && peer.score === UNFIT_SCORE,
  );
  if (isLeaving && before?.sync === 'in-sync') return true;
  // Pacemaker chooses by the scores, so any other change of one is never held back.
  return (
    report.sync === 'parked' && before?.role === 'backup' && before.sync !== 'parked' && score === scored
  );
}
