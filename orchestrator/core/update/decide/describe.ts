import { isSameInstallation } from '../../../../schemas/installation';
import { findMaster, type Observed } from '../../../../schemas/observed';
import {
  COMMAND_FLAGS,
  LEASE_MILLISECONDS,
  type NodeEntry,
  type UpdateRecord,
} from '../../../../schemas/update-record';
import type { NodeProgress, Remedy, UpdateStatus } from '../../../../schemas/update-status';
import { isRunning } from '../../decide/members';
import { explainWait } from '../../decide/wait';
import { findCurrent, listLeft, listWaiting } from './entries';
import { findInstallation, hasMoved } from './installed';

// The record as status shows it, and the one way on that applies.

/** After these, the new software itself is in doubt. */
const BAD_SOFTWARE = ['member-failed', 'no-installed-schema', 'health-failed', 'schema-goes-back'];

/** Until the operator changes these, nothing more can be done. */
const OBSTRUCTED = ['master-pinned', 'master-claimed', 'no-backup'];

const CONSENTS: Record<string, string> = {
  'loss-not-accepted': ' --accept-data-loss',
  'last-backup': ' --allow-no-backup',
};

export function isHeld({ update, now }: Observed): boolean {
  const lease = update?.record.lease;
  return lease !== undefined && now - Math.max(lease.since, update?.heartbeat ?? 0) < LEASE_MILLISECONDS;
}

function judgeState(cluster: Observed, record: UpdateRecord): UpdateStatus['state'] {
  if (record.finished !== undefined) return 'finished';
  if (isHeld(cluster)) return 'running';
  if (record.halted) return record.halted.code === 'paused' ? 'paused' : 'stopped';
  if (record.lease) return 'stopped';
  const current = findCurrent(cluster, record);
  if (!current && listWaiting(cluster, record).length === 0 && listLeft(record).length > 0) return 'pending';
  const lapsed = current?.turnEnds !== undefined && current.turnEnds <= cluster.now;
  return record.kind === 'hooks' && !lapsed ? 'between-hooks' : 'stopped';
}

function describeNode(
  cluster: Observed,
  { node, state, deferred, before, after, skipped }: NodeEntry,
): NodeProgress {
  const observations = [before, after, findInstallation(cluster, node)].flatMap((each) => each ?? []);
  const observed =
    state === 'done'
      ? (after ?? before)
      : observations.toSorted((a, b) => a.time.localeCompare(b.time)).at(-1);
  return {
    node,
    state: deferred && state !== 'done' ? 'pending' : state,
    observed: observed ?? null,
    changed: skipped ? false : before && after ? !isSameInstallation(before, after) : null,
  };
}

/** With no master, the update is not the first thing to mend. */
function findRescue(cluster: Observed, record: UpdateRecord): Remedy | undefined {
  if (cluster.backend === 'raft' || findMaster(cluster) || findCurrent(cluster, record)) return undefined;
  const { code, why } = explainWait(cluster);
  if (code !== 'stranded' && code !== 'awaiting') return undefined;
  const emptied = cluster.members.every(
    (member) =>
      isRunning(member) && Object.values(member.report?.databases ?? {}).some(({ position }) => !position),
  );
  if (!emptied)
    return { action: 'salvage', why: `end the wait for a master, since ${why}`, command: 'baton salvage' };
  const advice =
    'since no member has a whole copy left, restore a snapshot, as the failed-update runbook says';
  return { action: 'restore', why: advice, command: 'baton snapshot restore latest' };
}

function findRemedy(cluster: Observed, record: UpdateRecord, state: UpdateStatus['state']): Remedy | null {
  if (state === 'running' || state === 'finished') return null;
  const rescue = findRescue(cluster, record);
  if (rescue ?? state === 'between-hooks') return rescue ?? null;

  const { kind, halted, nodes, settings } = record;
  const code = halted?.code ?? '';
  if (BAD_SOFTWARE.includes(code) && kind !== 'rollback' && kind !== 'restart') {
    const why = 'unless the new software can be mended there, put the old one back';
    return { action: 'rollback', why, command: 'baton rollback --run COMMAND' };
  }
  const begun = nodes.some(({ touched }) => touched);
  if (
    !begun &&
    record.converting === undefined &&
    (OBSTRUCTED.includes(code) || (kind === 'schema-upgrade' && halted))
  ) {
    const why = "give it up, since no node's software has been touched";
    return { action: 'abort', why, command: 'baton update --abort' };
  }

  const away = cluster.members.find(
    ({ node, role }) => role === 'offline' && !nodes.some((entry) => entry.node === node && entry.deferred),
  );
  const why =
    state === 'pending'
      ? `once ${listLeft(record).join(' and ')} is back, finish the update`
      : away
        ? `bring ${away.node} back, or add --defer ${away.node}, and carry on`
        : `${halted && code !== 'paused' && code !== 'interrupted' ? 'mend the cause, and ' : ''}carry on`;
  if (kind === 'hooks') {
    const node = findCurrent(cluster, record)?.node ?? listLeft(record)[0];
    const command =
      node === undefined ? 'baton hook after-update' : `baton hook before-update --node ${node}`;
    return { action: 'resume', why: `${why} by running the site's tooling again`, command };
  }
  const again = (settings.kept === undefined ? (settings.withheld ?? []) : []).map(
    (name) => ` ${COMMAND_FLAGS[name]} COMMAND`,
  );
  const verb = kind === 'rollback' ? kind : 'update';

  return { action: 'resume', why, command: `baton ${verb} --resume${again.join('')}${CONSENTS[code] ?? ''}` };
}

export function describeUpdate(cluster: Observed): UpdateStatus | null {
  const record = cluster.update?.record;
  if (!record) return null;
  const state = judgeState(cluster, record);
  return {
    kind: record.kind,
    id: record.id ?? null,
    state,
    by: record.by,
    began: record.began,
    finished: record.finished ?? null,
    holder: state === 'running' ? (record.lease?.host ?? null) : null,
    schemaMoved: hasMoved(cluster, record),
    halted: record.halted ?? null,
    nodes: record.nodes.map((entry) => describeNode(cluster, entry)),
    remedy: findRemedy(cluster, record, state),
  };
}
