import { findMaster, isKeptOut, type Observed } from '../../../../schemas/observed';
import type { SchemaConsent } from '../../../../schemas/schema-consent';
import { formatTime } from '../../../../schemas/time';
import {
  type NodeEntry,
  type UpdateKind,
  type UpdateRecord,
  updateKey,
  type UpdateSettings,
} from '../../../../schemas/update-record';
import { refuse, type Refused } from '../../decide/progress';
import { findInstallation } from './installed';
import { findEntry, findMember, listLeft } from './entries';
import { hashReported } from './schema-gate';

// How a record begins, is taken up again, and ends.

const LONGEST_REASON = 1000;

export interface Request {
  kind: UpdateKind;
  token: string;
  id?: string;
  by: string;
  settings: UpdateSettings;
  defer: string[];
}

/** A node that is kept out, the backups, and the master last. */
export function listInOrder(cluster: Observed): string[] {
  const rank = ({ node, role }: Observed['members'][number]): number =>
    isKeptOut(cluster, node) ? 0 : role === 'master' ? 2 : 1;
  return cluster.members.toSorted((a, b) => rank(a) - rank(b)).map(({ node }) => node);
}

export function findUnfinished({ update }: Observed): UpdateRecord | undefined {
  return update?.record.finished === undefined ? update?.record : undefined;
}

const listFailures = ({ failures }: Observed): string[] => failures.map(({ key }) => key);

function beginEntry(cluster: Observed, { kind, defer }: Request, node: string): NodeEntry {
  // A rollback leaves alone the nodes that the update which it undoes never reached.
  const unfinished = findUnfinished(cluster);
  const undone = kind === 'rollback' && unfinished?.kind !== 'rollback' ? unfinished : undefined;
  const keptOut = isKeptOut(cluster, node);
  const untouched = undone && !findEntry(undone, node)?.touched;
  const skipped = (kind === 'schema-upgrade' || untouched) && !keptOut;
  return {
    node,
    state: skipped ? 'done' : keptOut ? 'running' : 'waiting',
    skipped: skipped || undefined,
    touched: keptOut || undefined,
    deferred: defer.includes(node) || undefined,
    before: findInstallation(cluster, node),
  };
}

export function beginRecord(cluster: Observed, request: Request): UpdateRecord {
  const { kind, token, id, by, settings } = request;
  const report = findMaster(cluster)?.report;
  return {
    format: 1,
    token,
    id,
    kind,
    by,
    began: formatTime(cluster.now),
    settings,
    nodes: listInOrder(cluster).map((node) => beginEntry(cluster, request, node)),
    liveBefore: report && hashReported(report, 'live'),
    oldFailures: listFailures(cluster),
    handOvers: 0,
  };
}

/** A deferred member is taken up once its node is back. Members that have come or gone since are followed. */
export function resumeRecord(cluster: Observed, record: UpdateRecord, defer: string[]): UpdateRecord {
  const nodes = record.nodes.flatMap((entry) => {
    const member = findMember(cluster, entry.node);
    if (!member) return [];
    const away = entry.deferred && (member.role === 'offline' || member.standby);
    return { ...entry, deferred: away || defer.includes(entry.node) || undefined };
  });
  const added = cluster.members
    .filter(({ node }) => !findEntry(record, node))
    .map(({ node }): NodeEntry => {
      const state = record.kind === 'schema-upgrade' ? 'done' : 'waiting';
      return {
        node,
        state,
        deferred: defer.includes(node) || undefined,
        before: findInstallation(cluster, node),
      };
    });
  return {
    ...record,
    nodes: [...nodes, ...added],
    oldFailures: listFailures(cluster),
    handOvers: 0,
    rehearsed: record.rehearsed && { ...record.rehearsed, fresh: false },
    halted: undefined,
  };
}

/** The command may have failed, so no later reboot may pass for its success. */
export function haltRecord(record: UpdateRecord, code: string, why: string): UpdateRecord {
  return {
    ...record,
    halted: { code, why: why.slice(0, LONGEST_REASON) },
    nodes: record.nodes.map((entry) => ({ ...entry, boot: undefined })),
  };
}

/** Unfinished still, if a deferred member is left. A finished record keeps no command. */
export function endRecord(record: UpdateRecord, now: number): UpdateRecord {
  if (record.finished !== undefined || listLeft(record).length > 0) return record;
  const settings = { ...record.settings, run: undefined, healthCommand: undefined };
  return { ...record, settings, finished: formatTime(now) };
}

/** Once no node has them installed, schemas that were rolled back may be updated to again. */
export function findRedo({ kind, finished, consented, by }: UpdateRecord): SchemaConsent | undefined {
  if (kind !== 'rollback' || finished === undefined || !consented) return undefined;
  return { format: 1, kind: 'redo', from: consented.to, to: consented.from, by };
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
