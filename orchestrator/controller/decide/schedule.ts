import type { Absences } from '../../../schemas/controller';
import type { Observed } from '../../../schemas/observed';
import { isHeld } from '../../core/update/decide/describe';

/** How far another node's clock may be ahead. */
const SKEW = 60_000;
const FIRST_RETRY = 15_000;
const LONGEST_RETRY = 600_000;

/**
 * Milliseconds until the next scheduled snapshot. The snapshots are the schedule's only state, so it is the same on
 * any node. One that is dated in the future is passed over, or it would hold up all others until that day.
 */
export function findSnapshotDue(
  snapshots: { created: number; reason: string }[],
  { interval, now }: { interval: number; now: number },
): number {
  if (interval === 0) return Infinity;
  const times = snapshots.flatMap(({ created, reason }) =>
    reason === 'scheduled' && created <= now + SKEW ? created : [],
  );
  return Math.max(0, ...times.map((time) => time + interval - now));
}

/** Giving a copy stalls a backup, which must not happen to one that is about to be promoted or waited for. */
export function findWhyNotNow(cluster: Observed): string | undefined {
  if (isHeld(cluster)) return 'an update is at work';
  const claim = cluster.claims.find(
    ({ kind, expires = Infinity }) => kind !== 'hold' && expires > cluster.now,
  );
  return claim && `the claim ${claim.name} is in force`;
}

/** The wait after a task's `failures`th failure in a row. It is never longer than the task's own `period`. */
export const findRetry = (failures: number, period: number): number =>
  Math.min(FIRST_RETRY * 2 ** (failures - 1), LONGEST_RETRY, period || Infinity);

/** Over a longer gap, a node may have come back and gone again unseen. */
export const LONGEST_GAP = 600_000;

/** Carries on the clocks of `earlier` for the nodes that are still `deleted`, and starts one for each of the others. */
export function trackAbsences(earlier: Absences[], deleted: string[], now: number): Absences {
  const [last] = earlier
    .filter(({ checked }) => Math.abs(now - checked) <= LONGEST_GAP)
    .sort((a, b) => b.checked - a.checked);
  const nodes = deleted.map((node) => ({
    node,
    since: Math.min(now, last?.nodes.find((each) => each.node === node)?.since ?? now),
  }));
  return { format: 1, checked: now, nodes };
}
