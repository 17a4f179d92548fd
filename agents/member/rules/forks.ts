import type { Copy } from '../../../schemas/copy';
import type { Fork, SuspectLabel } from '../../../schemas/lost-writes';
import { ADOPTED_TAG } from '../../../schemas/names';
import type { Position } from '../../../schemas/position';
import type { Database, Observed } from '../../lib/protocol/observed';
import { findMaster, remoteOf } from './peers';
import { holdsAllOf, positionOf, sameTerm } from '../../lib/protocol/positions';
import { type State } from '../../../schemas/lost-writes';

// Rule 7, where positions prove nothing: whether an old file holds more than its successor's did at the fork.

/**
 * Whether an old file can hold writes that this cluster has lost. One of another history was replaced on purpose, by a
 * restore or a salvage, and one without a position, in the first term that was served, by an adoption.
 */
export function isSuspect(old: Copy, copy: Copy): boolean {
  if (old.kind === 'unplaced' && !old.hasContent) return true;
  if (copy.kind !== 'placed') return true;
  return old.kind === 'placed'
    ? old.record.at.history === copy.record.at.history
    : copy.record.forks.some(({ tag }) => !tag.startsWith(ADOPTED_TAG));
}

/** Of a trail of states, the newest first, a few that lie ever further apart: reports must stay small. */
export function markTrail(trail: State[]): Fork['marks'] {
  return trail.flatMap(({ digest }, back): Fork['marks'] =>
    back <= 4 || (back & (back - 1)) === 0 || back === trail.length - 1 ? [[back, digest]] : [],
  );
}

export type Placing = { kind: 'within' } | { kind: 'beyond'; record: number } | { kind: 'unknown' };

/** Where a file, whose states are `trail`, ends in relation to a fork. `record` is its last that the successor had. */
export function placeTrail(trail: State[], { marks }: Fork, wasMaster: boolean): Placing {
  const digests = trail.map(({ digest }) => digest);
  const [fork, ...earlier] = marks;
  const at = fork ? digests.indexOf(fork[1]) : -1;
  const shared = trail[at];
  if (shared) return at === 0 ? { kind: 'within' } : { kind: 'beyond', record: shared.record };

  // It may have ended before the fork. A master's records are single transactions, so they can be counted from a state
  // that both passed through; a backup's may each be several. One such state is no proof, since a lost write may
  // have led back to it, so the file must also have come there by way of the mark before.
  const isBehind = earlier.some(([back, digest], index) => {
    const since = digests.lastIndexOf(digest);
    const before = earlier[index + 1]?.[1];
    return (
      since >= 0 &&
      since <= (wasMaster ? back : 0) &&
      before !== undefined &&
      digests.includes(before, since + 1)
    );
  });
  return { kind: isBehind ? 'within' : 'unknown' };
}

/** What an old file is held against. With neither a fork nor `ownTerm`, there is only the new copy. */
export interface Evidence {
  fork?: Fork;
  /** Whether this member was the master of the term that forked. */
  wasMaster: boolean;
  /** The tag of a term that the cluster passed over, as after a failed promote, if it has all that came before. */
  ownTerm?: string;
}

type Approach = { kind: 'leave' } | { kind: 'wait' } | { kind: 'clear' } | ({ kind: 'compare' } & Evidence);

const listTerms = (copy: Copy): Position[] =>
  copy.kind === 'placed' ? [copy.record.at, ...copy.record.forks] : [];

function findOwnTerm(old: Copy, copy: Copy): string | undefined {
  const [at, before] = listTerms(old);
  if (old.kind !== 'placed' || !before || listTerms(copy).some((term) => sameTerm(term, at)))
    return undefined;
  return holdsAllOf(copy, { ...old, record: { ...old.record, at: before } }, false) ? at?.tag : undefined;
}

/** What to do about a set-aside file of `database`. `isOverdue` ends the wait for a master that tells of no fork. */
export function approachSuspect(
  observed: Observed,
  { key, copy, forks = [] }: Database,
  label: SuspectLabel,
  isOverdue: boolean,
): Approach {
  const isPending = label.holds === 'pending';
  if (!isPending && (label.holds !== 'unknown' || label.hadFork)) return { kind: 'leave' };
  // It holds only what a package's first start leaves.
  if (label.copy.kind === 'unplaced' && !label.copy.hasContent) return { kind: 'clear' };
  const master = findMaster(observed);
  const served = remoteOf(master, key)?.copy;
  if (served && holdsAllOf(served, label.copy, true)) return { kind: 'clear' };

  const [terms, own] = [listTerms(copy), listTerms(label.copy)];
  const shared = terms.findIndex((term) => own.some((each) => sameTerm(each, term)));
  const next = terms[shared - 1];
  const told = [...forks, ...observed.peers.flatMap(({ report }) => report?.databases[key]?.forks ?? [])];
  const fork = told.find(({ tag }) => tag === next?.tag);
  if (!fork && !isPending) return { kind: 'leave' };
  const isComing = terms[shared]?.sealed === false && sameTerm(next, positionOf(served ?? copy));
  if (!fork && isComing && !isOverdue) return { kind: 'wait' };
  const wasMaster = label.wasMaster && sameTerm(terms[shared], own[0]);
  return { kind: 'compare', fork, wasMaster, ownTerm: findOwnTerm(label.copy, copy) };
}
