import { isSameInstallation } from '../../../../schemas/installation';
import { isKeptOut, type Observed } from '../../../../schemas/observed';
import { formatTime } from '../../../../schemas/time';
import type { NodeEntry, UpdateRecord } from '../../../../schemas/update-record';
import { findMember, isRunning } from '../../../core/decide/members';
import { DONE, refuse, type Refused, type Wait, wait } from '../../../core/decide/progress';
import { isHeld } from '../../../core/update/decide/describe';
import {
  amendEntry,
  findCurrent,
  findEntry,
  listLeft,
  listPresent,
  stateOf,
} from '../../../core/update/decide/entries';
import { mayRegainMajority } from '../../../core/update/decide/raft';
import { findUnfinished, refuseUnread, refuseUnreadable } from '../../../core/update/decide/record';
import { refuseUnfinished } from './intent';
import { beginRecord, type Request, resumeRecord, skipNodes } from './next-record';
import { nextStep, nextStepToStop } from './next-step';
import { describeState } from './node-step';
import { checkResource } from './plan';
import type { Step } from './step';

// Whose turn it is among hooks. Between its two hooks no process stands for a node: the record does.

export interface HookRequest extends Request {
  node: string;
  /** How long other nodes wait for this one's after-update, in milliseconds. */
  hold: number;
  skip?: boolean;
}

/** `take` the lease and write `record`; or `rest`, since there is nothing to do. */
export type Turn =
  { kind: 'take'; record: UpdateRecord } | { kind: 'rest'; code: string; why: string } | Wait | Refused;

const rest = (code: string, why: string): Turn => ({ kind: 'rest', code, why });

const isOut = (cluster: Observed, node: string): boolean =>
  isKeptOut(cluster, node) &&
  cluster.members.some((member) => member.node === node && !isRunning(member) && !member.pending);

function checkOtherRuns(cluster: Observed): Wait | Refused | undefined {
  // Another node's hook may be stopping a leader, or converting.
  if (cluster.backend === 'raft' && !cluster.quorum && mayRegainMajority(cluster))
    return wait(isHeld(cluster) ? 'update-running' : 'no-quorum', 'a database has no leader that answers');
  const refusal = refuseUnreadable(cluster) ?? checkResource(cluster);
  const record = findUnfinished(cluster);
  if (refusal ?? !record) return refusal;
  if (record.kind !== 'hooks' && !isHeld(cluster)) return refuseUnfinished(cluster, record);
  return isHeld(cluster) ? wait('update-running', `${record.lease?.host ?? ''} is at work`) : undefined;
}

/** Under another id, nodes that are done are to be updated again. A node that is kept out stays so. */
function openRecord(cluster: Observed, request: HookRequest): UpdateRecord {
  const last = cluster.update?.record;
  const { id, settings, defer, node, hold } = request;
  // An update that has only just finished without this node was waiting for it after all.
  const isOpen = (record: UpdateRecord): boolean =>
    record.finished === undefined ||
    (findEntry(record, node)?.skipped === true && record.finished > formatTime(cluster.now - hold));
  const same = last?.kind === 'hooks' && (id === undefined ? isOpen(last) : last.id === id);
  if (same) {
    // A node that a finished update passed over is owed its turn again, once the caller defers it.
    const nodes = last.nodes.map((entry): NodeEntry =>
      last.finished !== undefined && entry.skipped && defer.includes(entry.node)
        ? { ...entry, state: 'waiting', skipped: undefined }
        : entry,
    );
    return { ...resumeRecord(cluster, { ...last, nodes }, defer), settings, finished: undefined };
  }
  const record = beginRecord(cluster, request);
  const nodes = record.nodes.map((entry) => ({
    ...entry,
    turnEnds: last && findEntry(last, entry.node)?.turnEnds,
  }));
  return { ...record, nodes };
}

/** What no waiting would mend. */
function checkOthers(cluster: Observed, record: UpdateRecord, node: string): Refused | undefined {
  const down = listPresent(cluster, record).find(
    (member) =>
      member.node !== node &&
      !member.pending &&
      (member.role === 'offline' || member.standby || member.sync === 'detached') &&
      findCurrent(cluster, record)?.node !== member.node,
  );
  if (!down) return undefined;
  return refuse('member-down', `${describeState(cluster, down)}; --defer ${down.node} goes on without it`);
}

export function judgeBefore(cluster: Observed, request: HookRequest): Turn {
  const { node, hold } = request;
  let record = openRecord(cluster, request);
  const own = findEntry(record, node);
  if (own?.state === 'done' && !own.skipped && !isKeptOut(cluster, node))
    return rest('already-updated', `${node} is already updated`);
  const rival = checkOtherRuns(cluster);
  if (rival) return rival;

  const ready = own?.touched === true && isOut(cluster, node);
  for (const entry of record.nodes) {
    if (entry.node === node || entry.deferred || stateOf(cluster, entry) !== 'running') continue;
    if (ready) return rest('ready', `${node} is already kept out`);
    if (entry.turnEnds !== undefined && entry.turnEnds > cluster.now)
      return wait('not-its-turn', `it is the turn of ${entry.node}, until its after-update hook`);
    // Its caller is taken for dead. The node may be half updated, so it stays out.
    record = amendEntry(record, entry.node, { deferred: true });
  }
  const state = own?.touched ? 'running' : 'waiting';
  record = amendEntry(record, node, {
    state,
    deferred: undefined,
    skipped: undefined,
    turnEnds: cluster.now + hold,
  });
  if (ready) return { kind: 'take', record };

  const step = checkOthers(cluster, record, node) ?? nextStep(cluster, record, node);
  if (step.kind === 'halt') {
    const stuck = record.nodes.filter((entry) => entry.deferred && isKeptOut(cluster, entry.node));
    const cause = stuck
      .map((entry) => `${entry.node} is still kept out, and needs its after-update hook; `)
      .join('');
    return refuse(step.code, `${cause}${step.why}`);
  }
  return step.kind === 'refuse' || step.kind === 'wait' ? step : { kind: 'take', record };
}

export function judgeAfter(cluster: Observed, { node, skip, settings }: HookRequest): Turn {
  const unfinished = findUnfinished(cluster);
  const isUnknown = cluster.updateUnreadable ?? refuseUnread(cluster);
  const rival = (unfinished ?? isUnknown) ? checkOtherRuns(cluster) : undefined;
  if (rival ?? !unfinished) return rival ?? rest('no-update', 'no update is under way');

  // Other nodes keep their standing: a hook speaks for its own alone.
  const deferred = unfinished.nodes.flatMap((entry) => (entry.deferred ? entry.node : []));
  const resumed = resumeRecord(cluster, unfinished, deferred);
  const record = { ...resumed, settings: { ...resumed.settings, syncTimeout: settings.syncTimeout } };
  const own = findEntry(record, node);
  if (own?.state === 'done' && listLeft(record).length > 0)
    return rest('already-updated', `${node} is already updated`);
  if (own?.state === 'done') return { kind: 'take', record };
  const begun = own?.touched ?? isKeptOut(cluster, node);
  if (begun && skip)
    return refuse('taken-out', `${node} was taken out, and may be half updated, so it cannot be skipped`);
  if (!begun && !skip) return rest('not-taken-out', `${node} was not taken out`);
  const changes: Partial<NodeEntry> = begun ? { state: 'updated' } : { state: 'done', skipped: true };
  return { kind: 'take', record: amendEntry(record, node, { ...changes, deferred: undefined }) };
}

/** Done once the node is out and recorded as the caller's. */
export function nextBeforeStep(
  cluster: Observed,
  record: UpdateRecord,
  node: string,
  stopping: boolean,
): Step {
  const step = (stopping ? nextStepToStop : nextStep)(cluster, record, node);
  if (step.kind !== 'run-command') return step;
  // That node's own hook died before its caller was let loose on it.
  if (step.node !== node) return { kind: 'put-back', node: step.node };
  return DONE;
}

/** Done once the node is; after the last node, once the whole update is. */
export function nextAfterStep(
  cluster: Observed,
  record: UpdateRecord,
  node: string,
  stopping: boolean,
): Step {
  if (findEntry(record, node)?.state === 'done' && listLeft(record).length > 0) {
    // On RAFT the end of an update has steps of its own.
    const nodes = cluster.backend === 'raft' ? listAlike(cluster, record) : [];
    return nodes.length > 0 ? { kind: 'skip', nodes } : DONE;
  }
  return (stopping ? nextStepToStop : nextStep)(cluster, record);
}

/**
 * Tooling calls no hook for a node that needs no update. If every node that is left has had from the start what
 * the others were updated to, the update is finished; such a node's own hook may still reopen it.
 */
function listAlike(cluster: Observed, record: UpdateRecord): string[] {
  const model = record.nodes.find(
    ({ before, after }) => before && after && !isSameInstallation(before, after),
  )?.after;
  const left = record.nodes.filter(({ state }) => state !== 'done');
  const alike = left.every(
    ({ node, state, before }) =>
      state === 'waiting' &&
      model &&
      before &&
      isSameInstallation(before, model) &&
      findMember(cluster, node),
  );
  return alike ? left.map(({ node }) => node) : [];
}

export const skipAlike = (cluster: Observed, record: UpdateRecord): UpdateRecord =>
  skipNodes(record, listAlike(cluster, record));
