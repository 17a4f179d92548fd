import type { Observed } from '../../../../schemas/observed';
import type { Finding } from '../../../../schemas/status';
import type { UpdateRecord } from '../../../../schemas/update-record';
import { isHeld } from './describe';
import { hasMoved } from './installed';
import { listHolding, listRaised } from './raft';
import { findUnfinished } from './record';

export const MOVED_UNASKED =
  'something other than Baton has converted the cluster, with no rehearsal and before every member was updated';

export const isMovedUnasked = (cluster: Observed, record: UpdateRecord): boolean =>
  record.movedUnasked ?? (hasMoved(cluster, record) === true && record.converting === undefined);

/** What an update has changed on a RAFT cluster besides its members. While it is at work, that is no problem. */
export function findRaftUpdateFindings(cluster: Observed): { problems: Finding[]; notes: Finding[] } {
  const record = findUnfinished(cluster);
  const holding = listHolding(cluster);
  const finding = (code: string, why: string, mend: string | null = null): Finding => ({
    code,
    node: null,
    why,
    mend,
  });
  const held = `no start can convert the cluster on ${holding.join(', ')}`;
  if (!record) {
    const isLeft = holding.length > 0 && cluster.raft?.records !== undefined && !cluster.updateUnreadable;
    const left = finding(
      'hold-left',
      `an update has left its hold behind, so ${held}`,
      'baton update --abort',
    );
    return { problems: isLeft ? [left] : [], notes: [] };
  }
  const atWork = isHeld(cluster);
  const timers = listRaised(cluster, record).map(({ database: { name }, usual }) =>
    finding(
      'timer-raised',
      `the election timer of ${name} is raised for a conversion, from ${usual} ms`,
      atWork ? null : 'baton update --resume',
    ),
  );
  return {
    problems: [
      ...(isMovedUnasked(cluster, record) ? [finding('schema-moved', MOVED_UNASKED)] : []),
      ...(atWork ? [] : timers),
    ],
    notes: [
      ...(holding.length > 0 ? [finding('conversion-held', `until the update ends, ${held}`)] : []),
      ...(atWork ? timers : []),
    ],
  };
}
