import { findMaster, isKeptOut, type Observed } from '../../../../schemas/observed';
import type { SchemaConsent } from '../../../../schemas/schema-consent';
import { formatTime } from '../../../../schemas/time';
import type { NodeEntry, UpdateKind, UpdateRecord, UpdateSettings } from '../../../../schemas/update-record';
import { findEntry, findMember } from '../../../core/update/decide/entries';
import { findInstallation, hashReported } from '../../../core/update/decide/installed';
import { findUnfinished, listInOrder } from '../../../core/update/decide/record';

// How a record begins, is taken up again, and halts.

const LONGEST_REASON = 1000;

export interface Request {
  kind: UpdateKind;
  token: string;
  id?: string;
  by: string;
  settings: UpdateSettings;
  defer: string[];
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

/** Once no node has them installed, schemas that were rolled back may be updated to again. */
export function findRedo({ kind, finished, consented, by }: UpdateRecord): SchemaConsent | undefined {
  if (kind !== 'rollback' || finished === undefined || !consented) return undefined;
  return { format: 1, kind: 'redo', from: consented.to, to: consented.from, by };
}
