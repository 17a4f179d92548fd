import type { Member, Observed } from '../../../../schemas/observed';
import { majorityOf } from '../../../../schemas/raft';
import type { UpdateRecord } from '../../../../schemas/update-record';
import { findMember } from '../../../core/decide/members';
import { type Halt, halt } from '../../../core/decide/progress';
import { findCurrent, stateOf } from '../../../core/update/decide/entries';
import { listDatabases, mayRegainMajority } from '../../../core/update/decide/raft';

/** Undefined if every database keeps a majority in sync without `node`. A voter counts whether or not it lives. */
export function checkMajority(cluster: Observed, node: string): Halt | undefined {
  const others = cluster.members.filter((each) => each.node !== node && each.sync === 'in-sync').length;
  const short = listDatabases(cluster).find(({ voters }) => others < majorityOf(voters.length));
  if (!short) return undefined;
  const why = `with ${node} out, only ${others} of the ${short.voters.length} voters of ${short.name} would be in sync, which is no majority`;
  return halt('no-majority', why);
}

/** The member that the update has stopped, if its software is whole and the others are too few to elect a leader. */
export function findReserve(cluster: Observed, record: UpdateRecord): Member | undefined {
  const entry = findCurrent(cluster, record);
  const member = findMember(cluster, entry?.node);
  if (!entry || member?.role !== 'stopped' || mayRegainMajority(cluster)) return undefined;
  return !entry.touched || stateOf(cluster, entry) === 'updated' ? member : undefined;
}
