import { isKeptOut, type Observed } from '../../../../schemas/observed';
import type { SchemaConsent } from '../../../../schemas/schema-consent';
import { formatTime } from '../../../../schemas/time';
import type { NodeEntry, UpdateKind, UpdateRecord, UpdateSettings } from '../../../../schemas/update-record';
import { findMember, listFailureKeys } from '../../../core/decide/members';
import { amendEntry, findEntry } from '../../../core/update/decide/entries';
import { findInstallation, hashLive } from '../../../core/update/decide/installed';
import { findUnfinished, listInOrder } from '../../../core/update/decide/record';
import type { Action } from './step';

// How the record begins, is taken up again, follows each action, and halts.

const LONGEST_REASON = 1000;
const SETS_REMEMBERED = 8;

export interface Request {
  kind: UpdateKind;
  token: string;
  id?: string;
  by: string;
  settings: UpdateSettings;
  defer: string[];
}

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
  const last = cluster.update?.record;
  return {
    format: 1,
    token,
    id,
    kind,
    by,
    began: formatTime(cluster.now),
    settings,
    nodes: listInOrder(cluster).map((node) => beginEntry(cluster, request, node)),
    liveBefore: hashLive(cluster),
    timers: last?.timers,
    left: last?.left,
    // A rollback takes the chassis's pins over from the update that it replaces.
    chassis: kind === 'rollback' ? findUnfinished(cluster)?.chassis : undefined,
    oldFailures: listFailureKeys(cluster),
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
    .map(({ node }): NodeEntry => ({
      node,
      state: record.kind === 'schema-upgrade' ? 'done' : 'waiting',
      deferred: defer.includes(node) || undefined,
      before: findInstallation(cluster, node),
    }));
  return {
    ...record,
    nodes: [...nodes, ...added],
    oldFailures: listFailureKeys(cluster),
    handOvers: 0,
    rehearsed: record.rehearsed && { ...record.rehearsed, fresh: false },
    halted: undefined,
  };
}

export const needsHealthCheck = ({ settings }: UpdateRecord): boolean =>
  settings.healthCommand !== undefined || settings.withheld?.includes('healthCommand') === true;

/** Written before the command begins, so that no kill can hide that it did. */
export const beginCommand = (record: UpdateRecord, node: string, boot?: string): UpdateRecord =>
  amendEntry(record, node, { state: 'running', touched: true, boot });

export const skipNodes = (record: UpdateRecord, nodes: string[]): UpdateRecord =>
  nodes.reduce((next, node) => amendEntry(next, node, { state: 'done', skipped: true }), record);

/** The record after `action` has succeeded on `cluster`. */
export function advance(record: UpdateRecord, action: Action, cluster: Observed): UpdateRecord {
  switch (action.kind) {
    case 'keep-out': {
      const { touched, before } = findEntry(record, action.node) ?? {};
      return {
        ...amendEntry(record, action.node, {
          state: touched ? 'running' : 'out',
          before: touched ? before : (findInstallation(cluster, action.node) ?? before),
        }),
        handOvers: 0,
        rehearsed: record.rehearsed && { ...record.rehearsed, fresh: false },
      };
    }
    case 'put-back':
      return amendEntry(record, action.node, { state: 'waiting', turnEnds: undefined });
    case 'run-command':
      return amendEntry(record, action.node, { state: 'updated', boot: undefined });
    case 'let-in':
      return amendEntry(record, action.node, { state: 'updated' });
    case 'accept':
      return amendEntry({ ...record, ahead: undefined }, action.node, {
        state: needsHealthCheck(record) ? 'joined' : 'done',
        after: findInstallation(cluster, action.node),
        turnEnds: undefined,
      });
    case 'check-health':
      return amendEntry(record, action.node, { state: 'done' });
    case 'rehearse':
      return { ...record, rehearsed: { ...action.move, fresh: true, milliseconds: action.milliseconds } };
    case 'consent':
      return { ...record, consented: action.move };
    case 'bypass':
    case 'convert-ahead': {
      const until = cluster.now + record.settings.syncTimeout;
      return { ...record, ahead: { node: action.node, ...action.move, until } };
    }
    case 'withdraw-ahead':
      // A row that the new schema cannot hold may have come since the rehearsal.
      return {
        ...record,
        ahead: record.ahead && { ...record.ahead, until: 0 },
        rehearsed: record.rehearsed && { ...record.rehearsed, fresh: false },
      };
    case 'hand-over':
      return { ...record, handOvers: record.handOvers + 1 };
    case 'skip':
      return skipNodes(record, action.nodes);
    case 'begin-conversion': {
      const { move, timers } = action;
      // What a rollback leaves may be updated to again.
      const left = [...(record.left ?? []), ...(record.kind === 'rollback' ? [] : [move.from])];
      return {
        ...record,
        converting: move.to,
        timers: Object.keys(timers).length > 0 ? timers : undefined,
        left: [...new Set(left)].filter((set) => set !== move.to).slice(-SETS_REMEMBERED),
      };
    }
    case 'forget-timers':
      return { ...record, timers: undefined };
    case 'note-move':
      return { ...record, movedUnasked: true };
    default:
      return record;
  }
}

/** The command may have failed, so no later reboot may pass for its success. */
export function haltRecord(record: UpdateRecord, code: string, why: string): UpdateRecord {
  return {
    ...record,
    ahead: undefined,
    halted: { code, why: why.slice(0, LONGEST_REASON) },
    nodes: record.nodes.map((entry) => ({ ...entry, boot: undefined })),
  };
}

/** Once no node has them installed, schemas that were rolled back may be updated to again. */
export function findRedo({ kind, finished, consented, by }: UpdateRecord): SchemaConsent | undefined {
  if (kind !== 'rollback' || finished === undefined || !consented) return undefined;
  return { format: 1, kind: 'redo', from: consented.to, to: consented.from, by };
}
