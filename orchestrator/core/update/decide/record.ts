import { isKeptOut, type Observed } from '../../../../schemas/observed';
import { formatTime } from '../../../../schemas/time';
import { updateKey, type UpdateRecord } from '../../../../schemas/update-record';
import { refuse, type Refused } from '../../decide/progress';
import { listLeft } from './entries';

/** A node that is kept out, the backups, and the master last. */
export function listInOrder(cluster: Observed): string[] {
  const rank = ({ node, role }: Observed['members'][number]): number =>
    isKeptOut(cluster, node) ? 0 : role === 'master' ? 2 : 1;
  return cluster.members.toSorted((a, b) => rank(a) - rank(b)).map(({ node }) => node);
}

export function findUnfinished({ update }: Observed): UpdateRecord | undefined {
  return update?.record.finished === undefined ? update?.record : undefined;
}

/** Unfinished still, if a deferred member is left. A finished record keeps no command. */
export function endRecord(record: UpdateRecord, now: number): UpdateRecord {
  if (record.finished !== undefined || listLeft(record).length > 0) return record;
  const settings = { ...record.settings, run: undefined, healthCommand: undefined };
  return { ...record, settings, finished: formatTime(now) };
}

/** A record that cannot be read may be a later Baton's, and must not be written over. */
export function refuseUnreadable({ updateUnreadable, resource }: Observed): Refused | undefined {
  const why = `this version of Baton cannot read the record ${updateKey(resource)}`;
  return updateUnreadable ? refuse('unreadable-record', why) : undefined;
}

export function refuseRunning({ kind, by, lease }: UpdateRecord): Refused {
  const what = kind === 'hooks' ? 'update' : kind;
  return refuse(
    'update-running',
    `the ${what} that ${by} began is running on ${lease?.host ?? 'another host'}`,
  );
}
