import { findMaster, INFINITY, type Member, type Observed, type Placement } from '../../../schemas/observed';
import { type Goal, halt, type Step, wait } from './step';

/** The master's score less the best backup's: a preference this strong moves a healthy master. */
const MASTER_LEAD = 900;

/** One hand-over, and one more should a failover undo it. A third would be a fight with something unseen. */
const MOST_HAND_OVERS = 2;

/** The master, once its own report says so too. */
export function findSettledMaster(cluster: Observed): Member | undefined {
  const master = findMaster(cluster);
  return master?.report?.role === 'master' && !master.pending ? master : undefined;
}

/** The operator's constraints that would keep the master off `to`, or pull it back to `from`. */
export function findObstacles({ placements }: Observed, from: string, to: string): Placement[] {
  const on = (node: string): Placement[] => placements.filter((placement) => placement.node === node);
  const total = (node: string): number =>
    Math.min(
      INFINITY,
      on(node).reduce((sum, { score }) => sum + score, 0),
    );
  const bans = on(to).filter(({ score }) => score === -INFINITY);
  if (bans.length > 0 || total(from) - total(to) < MASTER_LEAD) return bans;
  return [...on(from).filter(({ score }) => score > 0), ...on(to).filter(({ score }) => score < 0)];
}

export function beginHandOver(cluster: Observed, goal: Goal, from: string): Step {
  if (goal.handOvers >= MOST_HAND_OVERS) {
    return halt(
      'master-returns',
      `the master came back to ${from} after each of ${goal.handOvers} hand-overs`,
    );
  }
  const allowed = goal.accepted.filter((node) => findObstacles(cluster, from, node).length === 0);
  if (allowed.length === 0)
    return halt('no-successor', 'constraints keep the master off every updated member');
  const to = allowed.find((node) =>
    cluster.members.some(
      (member) => member.node === node && member.sync === 'in-sync' && !member.report?.unfit,
    ),
  );
  return to === undefined
    ? wait('no-fit-successor', 'no updated member may be promoted yet')
    : { kind: 'hand-over', from, to };
}

/** Undefined if no hand-over is under way. */
export function continueHandOver(cluster: Observed, goal: Goal): Step | undefined {
  const [from, to] = (['hand-over-from', 'hand-over-to'] as const).map((kind) =>
    cluster.constraints.find((constraint) => constraint.kind === kind),
  );
  if (!from && !to) return undefined;
  if (!from || !to || goal.handOvers === 0) return { kind: 'end-hand-over' };

  const [old, target] = [from, to].map(({ node }) => cluster.members.find((member) => member.node === node));
  const master = findSettledMaster(cluster);
  // Until the scores have caught up, only the constraints keep the role from going straight back.
  if (master && master !== old && (master.score ?? 0) > (old?.score ?? -1)) return { kind: 'end-hand-over' };

  const failure = cluster.failures.find(
    ({ node, key }) => node === to.node && !goal.oldFailures.includes(key),
  );
  if (failure) return halt('hand-over-failed', `${failure.action} failed on ${to.node}: ${failure.reason}`);
  if (target?.role !== 'backup' && target?.role !== 'master') {
    return halt('hand-over-failed', `${to.node} became ${target?.role ?? 'unknown'} during the hand-over`);
  }
  if (!findMaster(cluster) && !cluster.members.some(({ pending }) => pending)) {
    const unfit = target.report?.unfit;
    return wait('no-promotion', `${to.node} is not being promoted${unfit ? `: ${unfit.why}` : ''}`);
  }
  return wait('handing-over', `${to.node} has not taken over yet`);
}
