import { findUpdateClaim, UPDATE_CLAIM } from '../../../../../orchestrator/core/decide/claims';
import { halt } from '../../../../../orchestrator/core/decide/progress';
import { amendEntry } from '../../../../../orchestrator/core/update/decide/entries';
import { endRecord } from '../../../../../orchestrator/core/update/decide/record';
import { intendAnew, intendResume } from '../../../../../orchestrator/operations/update/decide/intent';
import {
  advance,
  beginCommand,
  haltRecord,
} from '../../../../../orchestrator/operations/update/decide/next-record';
import { findUnverified } from '../../../../../orchestrator/operations/update/decide/node-step';
import { planUpdate } from '../../../../../orchestrator/operations/update/decide/plan';
import type { Action, Step } from '../../../../../orchestrator/operations/update/decide/step';
import { findMaster, isKeptOut, type Observed } from '../../../../../schemas/observed';
import { UpdateRecord } from '../../../../../schemas/update-record';
import { buildMember, buildReport } from '../../../observed';

export function spellStep(step: Step): string {
  if ('code' in step) return `${step.kind} ${step.code}`;
  if (step.kind === 'hand-over') return `hand-over ${step.from} ${step.to}`;
  return 'node' in step ? `${step.kind} ${step.node}` : step.kind;
}

export const SETTINGS = { run: 'install', timeout: 1000, syncTimeout: 1000 };

/** A cluster that obeys constraints and claims one small move at a time. Its schemas are `old` or `new`. */
export class Model {
  live = 'old';
  manual = false;
  /** What the command installs. */
  brings = 'new';
  readonly installed = new Map<string, string>();
  /** How often the command has run to its end, by node. */
  readonly runs = new Map<string, number>();
  private readonly broken = new Set<string>();

  constructor(readonly cluster: Observed) {
    for (const { node, report } of cluster.members)
      this.installed.set(node, report?.databases.sb?.installed?.hash ?? 'old');
    this.refresh();
  }

  get record() {
    return this.cluster.update!.record;
  }

  set record(record) {
    this.cluster.update = { record };
  }

  /** What the nodes' files hold. */
  private kept = {};

  /** One call of the command, as far as its first step. Gives a refusal's code. */
  call({ kind = 'update', resume = false, defer = [] as string[], ...typed } = {}): string | undefined {
    // A new process knows only what the CIB and those files give back.
    if (this.cluster.update) this.record = UpdateRecord.parse(JSON.parse(JSON.stringify(this.record)));
    const settings = { ...SETTINGS, ...typed };
    const request = {
      kind: kind as 'update',
      token: 't',
      by: 'ada',
      settings,
      typed,
      privateCommand: false,
      defer,
      kept: this.kept,
    };
    const intent = (resume ? intendResume : intendAnew)(this.cluster, request);
    if (intent.kind === 'refuse') return intent.code;
    const plan = planUpdate(this.cluster, intent.record);
    if (plan.kind === 'refuse') return plan.code;
    if (kind === 'rollback') this.brings = 'old';
    this.record = intent.record;
    this.kept = { run: intent.settings.run, healthCommand: intent.settings.healthCommand };
    return undefined;
  }

  /** Carries a step out, and gives it, or the halt that it led to. `killed` stops between its two writes. */
  take(step: Step, killed = false): Step {
    if (step.kind === 'wait') return step;
    if (step.kind === 'done') {
      this.record = endRecord(this.record, this.cluster.now);
      return step;
    }
    const outcome = step.kind === 'halt' ? step : (this.perform(step, killed) ?? step);
    if (outcome.kind === 'halt') this.haltSafely(outcome);
    if (outcome.kind === 'consent') this.refresh();
    return outcome;
  }

  private perform(action: Action, killed: boolean): Step | undefined {
    const { cluster } = this;
    const node = 'node' in action ? action.node : '';
    if (action.kind === 'run-command') this.record = beginCommand(this.record, node);
    if (killed && ['run-command', 'check-health', 'rehearse'].includes(action.kind)) return undefined;
    if (action.kind === 'rehearse' && this.broken.has('rows-block')) return halt('conversion-blocked', '');
    if (action.kind === 'run-command' && this.broken.delete(`command-fails ${node}`))
      return halt('command-failed', '');
    if (action.kind === 'check-health' && this.broken.delete(`health-fails ${node}`))
      return halt('health-failed', '');
    this.record = advance(this.record, action, cluster);

    if (action.kind === 'run-command') this.install(node);
    if (action.kind === 'keep-out') this.keepOut(node);
    if (action.kind === 'let-in' || action.kind === 'put-back')
      cluster.constraints = cluster.constraints.filter((each) => each.node !== node);
    if (action.kind === 'clear-failures')
      cluster.failures = cluster.failures.filter((each) => each.node !== node);
    if (action.kind === 'hand-over' && !killed)
      cluster.claims.push({
        ...UPDATE_CLAIM,
        from: action.from,
        to: action.to,
        by: 'ada',
        since: cluster.now,
      });
    if (action.kind === 'end-hand-over') this.release();
    return undefined;
  }

  install(node: string) {
    this.runs.set(node, (this.runs.get(node) ?? 0) + 1);
    if (this.record.kind !== 'restart' && !this.broken.has(`installs-nothing ${node}`))
      this.installed.set(node, this.brings);
  }

  private keepOut(node: string) {
    this.cluster.constraints.push({ id: `keep-out ${node}`, kind: 'keep-out', node });
  }

  private release() {
    this.cluster.claims = this.cluster.claims.filter(({ name }) => name !== UPDATE_CLAIM.name);
  }

  private haltSafely({ code, why }) {
    this.release();
    this.record = haltRecord(this.record, code, why);
    const suspect = code === 'interrupted' ? undefined : findUnverified(this.cluster, this.record);
    if (suspect === undefined) return;
    this.record = amendEntry(this.record, suspect, { state: 'running' });
    this.keepOut(suspect);
  }

  /** Makes the next move that Pacemaker or an agent would. False if there is none. */
  tick(): boolean {
    const { cluster } = this;
    const master = findMaster(cluster);
    const fit = cluster.members.filter(
      ({ node, role, report }) => role === 'backup' && !report?.unfit && !this.hasFailed(node, 'promote'),
    );
    const wanted = fit.find(({ node }) => node === findUpdateClaim(cluster)?.to);
    for (const { node, role, sync, standby } of cluster.members) {
      const out = isKeptOut(cluster, node) || standby;
      if (role === 'master' && (out || wanted)) return this.become(node, 'syncing');
      if (role === 'backup' && out) return this.become(node, 'stopped');
      if (role === 'stopped' && !out && !this.hasFailed(node, 'start'))
        return this.attempt('start', node, 'syncing');
      if (sync === 'syncing' && master) return this.become(node, 'in-sync');
    }
    const chosen = wanted ?? fit.find(({ node }) => this.installed.get(node) === this.live) ?? fit[0];
    return !master && chosen !== undefined && this.attempt('promote', chosen.node, 'master');
  }

  /** Something that the update did not ask for. */
  happen(event: string): void {
    const [what = '', node = ''] = event.split(' ');
    if (what === 'failover') {
      const master = findMaster(this.cluster);
      if (master) this.become(master.node, 'syncing');
      this.become(node, 'master');
    } else if (/-(fails|block|nothing)$/.test(what)) this.broken.add(event);
    else if (what === 'mended') this.broken.clear();
    else if (what === 'manual') this.manual = true;
    else if (what === 'quorum-lost') this.cluster.quorum = false;
    else if (what === 'constraint-deleted') this.cluster.constraints = [];
    else if (what === 'held')
      this.cluster.claims.push({ name: 'maintenance', kind: 'hold', to: node, by: 'bob', since: 0 });
    else this.become(node, what);
    this.refresh();
  }

  /** What promoting `node` would do, as the agent decides it. */
  moveOf(node: string): string {
    const installed = this.installed.get(node);
    if (installed === this.live) return 'same';
    if (this.cluster.update?.record.consented) return installed === this.brings ? 'convert' : 'left-before';
    return installed === 'old' ? 'left-before' : this.manual ? 'manual' : 'convert';
  }

  private hasFailed(node: string, action: string): boolean {
    return this.cluster.failures.some((failure) => failure.node === node && failure.action === action);
  }

  private attempt(action: string, node: string, state: string): true {
    if (!this.broken.delete(`${action}-fails ${node}`)) return this.become(node, state);
    this.cluster.failures.push({ key: `${action} ${node} now`, node, action, reason: 'it broke' });
    return true;
  }

  private become(node: string, state: string): true {
    const member = buildMember(node, state);
    if (state === 'master' && this.moveOf(node) === 'convert') {
      if (!this.broken.has('conversion-fails')) this.live = this.installed.get(node)!;
      else member.report?.problems.push({ code: 'conversion-failed', why: 'a row does not fit' });
    }
    const { cluster } = this;
    cluster.members = cluster.members.map((each) => (each.node === node ? member : each));
    if (cluster.vip) cluster.vip.node = findMaster(cluster)?.node;
    this.refresh();
    return true;
  }

  private refresh() {
    for (const { node, report } of this.cluster.members) {
      if (!report) continue;
      const [installed, { sb }] = [this.installed.get(node), report.databases];
      if (sb?.installed?.hash !== installed || sb?.live?.hash !== this.live)
        report.databases = buildReport({}, { installed, live: this.live }).databases;
      report.schemaMove = this.moveOf(node);
    }
  }
}
