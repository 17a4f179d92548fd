import { isKeptOut, type Member, type Observed } from '../../../../schemas/observed';
import { formatTime } from '../../../../schemas/time';
import { updateKey, type UpdateKind, type UpdateRecord } from '../../../../schemas/update-record';
import { refuse, type Refused, refuseUnreadableRecord } from '../../decide/progress';
import { listLeft } from './entries';
import { countLeads } from './raft';

/** A node that is kept out, the backups or followers, and the master or the leaders last. */
export function listInOrder(cluster: Observed): string[] {
  // The head of a chain goes after the others, so that it is bypassed only once.
  const isHead = ({ node, report }: Member): boolean =>
    !report?.relayed &&
    cluster.members.some((each) => each.role === 'backup' && each.report?.source === node);
  const rank = (member: Member): number => {
    if (isKeptOut(cluster, member.node)) return 0;
    return member.role === 'master' ? 3 : 1 + Number(isHead(member)) + countLeads(cluster, member.node);
  };
  return cluster.members.toSorted((a, b) => rank(a) - rank(b)).map(({ node }) => node);
}

export function findUnfinished({ update }: Observed): UpdateRecord | undefined {
  return update?.record.finished === undefined ? update?.record : undefined;
}

/** Unfinished still, if a deferred member is left. A finished record keeps no command. */
export function endRecord(record: UpdateRecord, now: number): UpdateRecord {
  if (record.finished !== undefined || listLeft(record).length > 0) return record;
  // Release 0.1.0 cannot read a record that names the chassis command, and so cannot resume one without the chassis.
  const withheld = record.settings.withheld?.filter((name) => name !== 'chassisRun');
  const settings = { ...record.settings, run: undefined, healthCommand: undefined, withheld };
  return { ...record, settings, chassis: undefined, finished: formatTime(now) };
}

export const refuseUnreadable = ({ updateUnreadable, resource }: Observed): Refused | undefined =>
  updateUnreadable && refuseUnreadableRecord(updateKey(resource));

/** To an operator, what hooks carry out is an update. */
export const nameKind = ({ kind }: UpdateRecord): UpdateKind => (kind === 'hooks' ? 'update' : kind);

export const nameUpdate = (record: UpdateRecord): string => `the ${nameKind(record)} that ${record.by} began`;

export const runsCommand = (kind: UpdateKind | undefined): boolean =>
  kind === 'update' || kind === 'rollback';

export const refuseRunning = (record: UpdateRecord): Refused =>
  refuse('update-running', `${nameUpdate(record)} is running on ${record.lease?.host ?? 'another host'}`);

/** On RAFT, the record is in the Northbound. */
export const refuseUnread = ({ raft }: Observed): Refused | undefined =>
  raft && !raft.records ? refuse('no-quorum', 'no server of the Northbound answers') : undefined;

/** Refuses unless the lease is free, or is still the one that was found `dead`. */
export function refuseLeased({ update }: Observed, dead: string | undefined): Refused | undefined {
  return update?.record.lease && update.record.lease.token !== dead
    ? refuseRunning(update.record)
    : undefined;
}
