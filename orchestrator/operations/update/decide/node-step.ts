import { findSettledMaster } from '../../../../agents/lib/protocol/arbiter';
import type { MemberReport } from '../../../../schemas/member-report';
import { findMaster, isKeptOut, type Member, type Observed } from '../../../../schemas/observed';
import type { NodeEntry, UpdateRecord } from '../../../../schemas/update-record';
import { describeFailedAction, explainDown, isRunning } from '../../../core/decide/members';
import { halt, wait } from '../../../core/decide/progress';
import { findCurrent, findEntry, stateOf } from '../../../core/update/decide/entries';
import { describeRaftState } from '../../../core/update/decide/raft';
import { checkInstalled } from './schema-gate';
import type { Step } from './step';

// One node, from the moment that it is kept out until it is done.

export const NO_MASTER = wait('no-master', 'there is no master');

/** A member's state in a few words, with what it says is wrong. */
export function describeState(cluster: Observed, member: Member): string {
  const { node, role, sync, pending, report } = member;
  if (cluster.backend === 'raft') return describeRaftState(member);
  if (pending) return `${node} is running ${pending}`;
  if (!isRunning(member)) {
    const { why, mend } = explainDown(cluster, member);
    return `${node} is not running: ${why}${mend === null ? '' : ` (${mend})`}`;
  }
  if (role !== 'backup') return `${node} is ${role}`;
  const state = sync === 'unknown' ? `${node} has not reported its sync` : `${node} is ${sync ?? role}`;
  return [state, ...(report?.problems.map(({ why }) => why) ?? [])].join('; ');
}

function awaitCommand(cluster: Observed, entry: NodeEntry, { node, role, pending }: Member): Step {
  // A promotion can be on its way when the constraint lands. That node then waits for its hand-over.
  if (role === 'master') return { kind: 'put-back', node };
  if (pending || (role !== 'stopped' && role !== 'offline'))
    return wait('stopping', `${node} has not stopped yet`);
  if (entry.touched || findSettledMaster(cluster)) return { kind: 'run-command', node };
  // Its software is whole, and its copy may be the one that the cluster needs.
  const hopeful = cluster.members.some(
    (other) => other.pending ?? (isRunning(other) && !other.report?.unfit),
  );
  return hopeful ? NO_MASTER : { kind: 'put-back', node };
}

function bringBack(cluster: Observed, record: UpdateRecord, member: Member): Step {
  const { node, report } = member;
  const failures = cluster.failures.filter((failure) => failure.node === node);
  if (isKeptOut(cluster, node)) {
    // A start that failed in an earlier run would keep Pacemaker from trying the mended software.
    return { kind: failures.some(({ action }) => action === 'start') ? 'clear-failures' : 'let-in', node };
  }
  const failure = failures.find(({ key }) => !record.oldFailures.includes(key));
  if (failure) return halt('member-failed', describeFailedAction(failure));
  if (!report || (member.sync !== 'in-sync' && member !== findSettledMaster(cluster)))
    return wait('rejoining', describeState(cluster, member));
  return acceptNode(cluster, record, node, report);
}

/** For a member that is in sync again. */
export function acceptNode(
  cluster: Observed,
  record: UpdateRecord,
  node: string,
  report: MemberReport,
): Step {
  const isModel = ({ state, touched, deferred }: NodeEntry): boolean =>
    state === 'done' && !deferred && record.kind !== 'restart' && (touched ?? record.kind === 'rollback');
  const earlier = cluster.members.filter((other) => {
    const entry = findEntry(record, other.node);
    return other.node !== node && entry && isModel(entry);
  });
  return checkInstalled(node, report, earlier) ?? { kind: 'accept', node };
}

export function continueNode(
  cluster: Observed,
  record: UpdateRecord,
  entry: NodeEntry,
  member: Member,
): Step {
  const state = stateOf(cluster, entry);
  if (state === 'updated') return bringBack(cluster, record, member);
  if (state !== 'joined') return awaitCommand(cluster, entry, member);
  return findSettledMaster(cluster) ? { kind: 'check-health', node: entry.node } : NO_MASTER;
}

/**
 * After a failure: the node to take out again, since it was updated but never passed the check.
 * Only while another node serves: without a master, its copy may be the one that is needed.
 */
export function findUnverified(cluster: Observed, record: UpdateRecord): string | undefined {
  const entry = findCurrent(cluster, record);
  const master = findMaster(cluster);
  if (entry?.state !== 'updated' || !cluster.quorum) return undefined;
  if (cluster.backend !== 'raft' && (!master || master.node === entry.node)) return undefined;
  return isKeptOut(cluster, entry.node) ? undefined : entry.node;
}
