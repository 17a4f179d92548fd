import type { Observed } from '../../../../schemas/observed';
import type { UpdateRecord } from '../../../../schemas/update-record';
import { listDone, listWaiting } from '../../../core/update/decide/entries';
import { findMove } from '../../../core/update/decide/installed';

/**
 * On RAFT every member runs northd, and any change of leader may make an updated one's the active one. It may commit
 * nothing on the old schemas, and the chassis may not be ready for it. So it stands back while an old one is left.
 */
export function listPausedNorthds(cluster: Observed, record: UpdateRecord): string[] {
  const [waiting, done] = [listWaiting(cluster, record), listDone(record)];
  if (!cluster.members.some(({ node, report }) => waiting.includes(node) && report?.running.northd))
    return [];
  const { chassis } = record;
  const areChassisUnready = chassis !== undefined && !chassis.allPinned && !chassis.allUpdated;
  return cluster.members
    .filter((member) => done.includes(member.node) && (areChassisUnready || findMove(member)))
    .map(({ node }) => node);
}
