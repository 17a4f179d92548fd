import { nextStep } from '../../../../orchestrator/update/decide/next-step';
import { advance, type Goal, type Step } from '../../../../orchestrator/update/decide/step';
import {
  findMaster,
  isKeptOut,
  type Member,
  type Observed,
  type OwnConstraint,
} from '../../../../schemas/observed';
import { buildMember } from '../../observed';

export function spellStep(step: Step): string {
  if ('code' in step) return `${step.kind} ${step.code}`;
  if (step.kind === 'hand-over') return `hand-over ${step.from} ${step.to}`;
  return 'node' in step ? `${step.kind} ${step.node}` : step.kind;
}

/** A cluster that obeys constraints one small move at a time, with the planner driving it. */
export class Model {
  /** What the command installs on each node, if not `new`. */
  private readonly installs = new Map<string, string>();
  private readonly broken = new Set<string>();
  private conversionFails = false;

  constructor(
    readonly cluster: Observed,
    public goal: Goal,
  ) {}

  step(): Step {
    const step = nextStep(this.cluster, this.goal);
    if (step.kind === 'wait' || step.kind === 'halt' || step.kind === 'done') return step;
    this.goal = advance(this.goal, step);
    const { cluster } = this;
    const add = (kind: OwnConstraint['kind'], node: string) =>
      cluster.constraints.push({ id: kind, kind, node });
    if (step.kind === 'keep-out') add('keep-out', step.node);
    if (step.kind === 'hand-over') {
      add('hand-over-from', step.from);
      add('hand-over-to', step.to);
    }
    if (step.kind === 'end-hand-over')
      cluster.constraints = cluster.constraints.filter(({ kind }) => kind === 'keep-out');
    if (step.kind === 'let-in')
      cluster.constraints = cluster.constraints.filter(({ node }) => node !== step.node);
    if (step.kind === 'clear-failures')
      cluster.failures = cluster.failures.filter(({ node }) => node !== step.node);
    return step;
  }

  /** Makes the next move that Pacemaker or an agent would. False if there is none. */
  tick(): boolean {
    const { cluster } = this;
    const master = findMaster(cluster);
    const named = (kind: string) => cluster.constraints.find((constraint) => constraint.kind === kind)?.node;
    for (const { node, role, sync } of cluster.members) {
      const out = isKeptOut(cluster, node);
      if (role === 'master' && (out || named('hand-over-from') === node)) return this.become(node, 'syncing');
      if (role === 'backup' && out) return this.become(node, 'stopped');
      if (role === 'stopped' && !out && !this.hasFailed(node)) return this.attempt('start', node, 'syncing');
      if (sync === 'syncing' && master) return this.become(node, 'in-sync');
    }
    if (master) return false;
    const fit = cluster.members.filter(
      ({ node, role, report }) => role === 'backup' && !report?.unfit && node !== named('hand-over-from'),
    );
    const chosen = fit.find(({ node }) => node === named('hand-over-to')) ?? fit[0];
    return chosen !== undefined && this.attempt('promote', chosen.node, 'master');
  }

  /** Something that the update did not ask for. */
  happen(event: string): void {
    const [what = '', node = ''] = event.split(' ');
    if (what === 'failover') {
      const master = findMaster(this.cluster);
      if (master) this.become(master.node, 'syncing');
      this.become(node, 'master');
    } else if (what === 'start-fails' || what === 'promote-fails') this.broken.add(`${what} ${node}`);
    else if (what === 'conversion-fails') this.conversionFails = true;
    else if (what === 'installs-old') this.installs.set(node, 'old');
    else if (what === 'quorum-lost') this.cluster.quorum = false;
    else this.become(node, what);
  }

  private hasFailed(node: string): boolean {
    return this.cluster.failures.some((failure) => failure.node === node && failure.action === 'start');
  }

  private attempt(action: string, node: string, state: string): true {
    if (!this.broken.delete(`${action}-fails ${node}`)) return this.become(node, state);
    this.cluster.failures.push({ key: `${action} ${node} now`, node, action, reason: 'it broke' });
    return true;
  }

  private become(node: string, state: string): true {
    const schemas = this.goal.updated.includes(node) ? (this.installs.get(node) ?? 'new') : 'old';
    const member: Member = buildMember(node, `${state} ${schemas}`);
    if (state === 'master' && schemas === 'new' && this.conversionFails) {
      member.report?.problems.push({ code: 'conversion-failed', why: 'a row does not fit' });
    }
    const { cluster } = this;
    cluster.members = cluster.members.map((each) => (each.node === node ? member : each));
    if (cluster.vip) cluster.vip.node = findMaster(cluster)?.node;
    return true;
  }
}
