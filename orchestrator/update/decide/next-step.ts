import { findMaster, isKeptOut, type Member, type Observed } from '../../../schemas/observed';
import { beginHandOver, continueHandOver, findSettledMaster } from './hand-over';
import { checkInstalled } from './installed';
import { type Goal, halt, type Step, wait } from './step';

const NO_MASTER = wait('no-master', 'there is no master');

/** A member's state in a few words, with what it says is wrong. */
export function describeState({ node, role, sync, pending, report }: Member): string {
  if (pending) return `${node} is running ${pending}`;
  if (role !== 'backup') return `${node} is ${role}`;
  const state = sync === 'unknown' ? `${node} has not reported its sync` : `${node} is ${sync ?? role}`;
  return [state, ...(report?.problems.map(({ why }) => why) ?? [])].join('; ');
}

const findUnaccepted = ({ updated, accepted }: Goal): string | undefined =>
  updated.find((node) => !accepted.includes(node));

function updateKeptOut(cluster: Observed, member: Member): Step {
  if (member.role !== 'stopped' || member.pending)
    return wait('stopping', `${member.node} has not stopped yet`);
  return findSettledMaster(cluster) ? { kind: 'run-command', node: member.node } : NO_MASTER;
}

function bringBack(cluster: Observed, goal: Goal, member: Member): Step {
  const { node, report } = member;
  const failures = cluster.failures.filter((failure) => failure.node === node);
  if (isKeptOut(cluster, node)) {
    // A start that failed in an earlier run would keep Pacemaker from trying the mended software.
    return { kind: failures.some(({ action }) => action === 'start') ? 'clear-failures' : 'let-in', node };
  }
  const failure = failures.find(({ key }) => !goal.oldFailures.includes(key));
  if (failure) return halt('member-failed', `${failure.action} failed on ${node}: ${failure.reason}`);
  if (!report || (member.sync !== 'in-sync' && member !== findSettledMaster(cluster))) {
    return wait('rejoining', describeState(member));
  }
  const earlier = cluster.members.filter((other) => goal.accepted.includes(other.node));
  return checkInstalled(node, report, earlier) ?? { kind: 'accept', node };
}

/** Nothing is disturbed, and nothing is called done, unless every member is in sync and clients are served. */
function beginNext(cluster: Observed, goal: Goal): Step {
  const master = findSettledMaster(cluster);
  if (!master) return NO_MASTER;
  const lagging = cluster.members.find((member) => member !== master && member.sync !== 'in-sync');
  if (lagging) return wait('not-in-sync', describeState(lagging));
  if (cluster.vip && cluster.vip.node !== master.node)
    return wait('vip-astray', `the VIP is not on ${master.node} yet`);

  const unconverted = master.report?.problems.find(({ code }) => code === 'conversion-failed');
  if (unconverted && goal.updated.includes(master.node)) {
    return halt(
      'conversion-failed',
      `${master.node} could not convert, and serves the old schema: ${unconverted.why}`,
    );
  }

  const left = goal.nodes.filter((node) => !goal.updated.includes(node));
  const backup = left.find((node) => node !== master.node);
  if (backup !== undefined) return { kind: 'keep-out', node: backup };
  return left.length > 0 ? beginHandOver(cluster, goal, master.node) : { kind: 'done' };
}

export function nextStep(cluster: Observed, goal: Goal): Step {
  if (!cluster.quorum) return wait('no-quorum', 'the cluster has no quorum');
  if (!cluster.managed) return halt('unmanaged', `Pacemaker no longer manages ${cluster.parent.id}`);
  const handOver = continueHandOver(cluster, goal);
  if (handOver) return handOver;

  const gone = goal.nodes.find((node) => !cluster.members.some((member) => member.node === node));
  if (gone !== undefined) return halt('member-gone', `${gone} is no longer a member`);
  const returning = cluster.members.find(({ node }) => node === findUnaccepted(goal));
  if (returning) return bringBack(cluster, goal, returning);

  const keptOut = cluster.members.find(({ node }) => isKeptOut(cluster, node));
  if (!keptOut) return beginNext(cluster, goal);
  if (goal.updated.includes(keptOut.node))
    return halt('rival-update', `another update has taken ${keptOut.node} out`);
  // A promotion can be on its way when the constraint lands. That node then waits for its hand-over.
  return keptOut.role === 'master' ? { kind: 'let-in', node: keptOut.node } : updateKeptOut(cluster, keptOut);
}

/**
 * After a failure: the node to take out again, since it was updated but never passed the check.
 * Only while another node serves: without a master, its copy may be the one that is needed.
 */
export function findSuspect(cluster: Observed, goal: Goal): string | undefined {
  const node = findUnaccepted(goal);
  const master = findMaster(cluster);
  if (node === undefined || !cluster.quorum || !master || master.node === node) return undefined;
  return isKeptOut(cluster, node) ? undefined : node;
}
