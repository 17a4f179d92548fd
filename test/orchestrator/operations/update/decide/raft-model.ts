import assert from 'node:assert/strict';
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
import type { Member, Observed } from '../../../../../schemas/observed';
import { UpdateRecord } from '../../../../../schemas/update-record';
import { buildCluster } from '../../../observed';

export const KEYS = ['nb', 'sb'];
export const USUAL_TIMER = 1000;

/** By release, the versions of the Northbound and the Southbound. In `odd`, one goes up and the other down. */
const VERSIONS = { old: ['1.0.0', '1.5.0'], new: ['2.0.0', '2.0.0'], odd: ['2.0.0', '1.4.0'] };

const identify = (key: string, release: string) => ({
  version: VERSIONS[release][KEYS.indexOf(key)],
  hash: release,
});
const both = <T>(value: T) => Object.fromEntries(KEYS.map((key) => [key, value]));
const byKey = <T>(make: (key: string) => T) => Object.fromEntries(KEYS.map((key) => [key, make(key)]));

export function spellStep(step: Step): string {
  if ('code' in step) return `${step.kind} ${step.code}`;
  if (step.kind === 'set-timer') return `timer ${step.key} ${step.milliseconds}`;
  if (step.kind === 'convert') return `convert ${step.key}`;
  return 'node' in step ? `${step.kind} ${step.node}` : step.kind;
}

interface Node {
  state: 'in-sync' | 'syncing' | 'stopped' | 'offline';
  installed: string;
  applied: Record<string, string>;
  held?: boolean;
  outdated?: boolean;
  runs: number;
}

/** A RAFT cluster whose ovn-ctl converts at every start that nothing holds back. It asserts what must never be done. */
export class Model {
  readonly nodes: Record<string, Node>;
  readonly leaders: Record<string, string | undefined> = both('n1');
  readonly live: Record<string, string> = both('old');
  readonly timers: Record<string, number> = both(USUAL_TIMER);
  /** What a rehearsal measures. */
  readonly rehearsed: Record<string, number> = { nb: 10, sb: 50 };
  /** Each conversion, and who made it. */
  readonly conversions: string[] = [];
  brings = 'new';
  keptOut: string[] = [];
  record: UpdateRecord | undefined;
  private readonly quirks = new Set<string>();
  private stale = 0;

  constructor(size = 3) {
    const node = (): Node => ({ state: 'in-sync', installed: 'old', applied: both('old'), runs: 0 });
    this.nodes = Object.fromEntries(Array.from({ length: size }, (_, at) => [`n${at + 1}`, node()]));
  }

  private get running(): string[] {
    return Object.keys(this.nodes).filter((name) => this.nodes[name]!.state.includes('sync'));
  }

  private get voters(): number {
    return Object.keys(this.nodes).length + this.stale;
  }

  private hasMajority = (key: string) =>
    this.leaders[key] !== undefined && this.running.length * 2 > this.voters;

  get cluster(): Observed {
    const quorum = KEYS.every(this.hasMajority);
    const members = Object.entries(this.nodes).map(
      ([node, { state, installed, applied, held, outdated }]) => {
        if (state === 'offline') return { node, role: state, raft: { servers: {}, unreached: 'no route' } };
        const runs = state !== 'stopped';
        const databases = byKey((key) => ({
          live: runs ? identify(key, applied[key]!) : undefined,
          installed: identify(key, installed),
        }));
        const inSync = quorum && state === 'in-sync';
        return {
          node,
          role: runs ? (Object.values(this.leaders).includes(node) ? 'leader' : 'follower') : state,
          sync: runs ? (inSync ? 'in-sync' : 'syncing') : undefined,
          report: { databases, installed: { ovs: '3.1.0' }, running: {}, problems: [] },
          raft: {
            servers: both({ state: runs ? 'running' : state, inSync, outdated }),
            holdsConversion: held,
          },
        };
      },
    );
    const databases = KEYS.map((key) => ({
      ...{ key, name: key, leader: this.leaders[key], electionTimer: this.timers[key] },
      hasMajority: this.hasMajority(key),
      voters: Array.from({ length: this.voters }),
    }));
    return buildCluster(
      {},
      {
        backend: 'raft',
        raft: { databases, own: 'n1', records: {} } as Observed['raft'],
        quorum,
        members: members as unknown as Member[],
        vip: undefined,
        constraints: this.keptOut.map((node) => ({ id: node, kind: 'keep-out', node })),
        update: this.record && { record: this.record },
      },
    );
  }

  /** One call of the command, as far as its first step. Gives a refusal's code. */
  call({ kind = 'update', resume = false, defer = [] as string[], ...typed } = {}): string | undefined {
    this.record &&= UpdateRecord.parse(JSON.parse(JSON.stringify(this.record)));
    const settings = { run: 'install', timeout: 1000, syncTimeout: 1000, ...typed };
    const kept = { run: 'install' };
    const request = {
      kind: kind as 'update',
      token: 't',
      by: 'ada',
      settings,
      typed,
      privateCommand: false,
      defer,
      kept,
    };
    const intent = (resume ? intendResume : intendAnew)(this.cluster, request);
    if (intent.kind === 'refuse') return intent.code;
    const plan = planUpdate(this.cluster, intent.record);
    if (plan.kind === 'refuse') return plan.code;
    if (kind === 'rollback') this.brings = 'old';
    this.record = intent.record;
    return undefined;
  }

  /** Carries a step out, and gives it, or the halt that it led to. `killed` stops before the record says so. */
  take(step: Step, killed = false): Step {
    if (step.kind === 'wait') return step;
    if (step.kind === 'done') this.record = endRecord(this.record!, this.cluster.now);
    const outcome =
      step.kind === 'done' || step.kind === 'halt' ? step : (this.perform(step, killed) ?? step);
    if (outcome.kind !== 'halt') return outcome;
    this.record = haltRecord(this.record!, outcome.code, outcome.why);
    const suspect = outcome.code === 'interrupted' ? undefined : findUnverified(this.cluster, this.record);
    if (suspect !== undefined) {
      this.record = amendEntry(this.record, suspect, { state: 'running' });
      this.keptOut.push(suspect);
    }
    return outcome;
  }

  private perform(action: Action, killed: boolean): Step | undefined {
    const { cluster, nodes } = this;
    const node = 'node' in action ? action.node : '';
    if (action.kind !== 'start-member') assert.ok(cluster.quorum, `${action.kind} without a majority`);
    switch (action.kind) {
      case 'hold':
      case 'release':
        for (const each of action.nodes) nodes[each]!.held = action.kind === 'hold';
        break;
      case 'keep-out':
        this.keptOut.push(node);
        break;
      case 'stop-member': {
        const others = cluster.members.filter((each) => each.node !== node && each.sync === 'in-sync');
        assert.ok(others.length * 2 > this.voters, 'a stop that leaves no majority in sync');
        this.stop(node, 'stopped');
        break;
      }
      case 'put-back':
      case 'let-in':
        this.keptOut = this.keptOut.filter((each) => each !== node);
        if (action.kind === 'put-back') this.start(node);
        break;
      case 'start-member':
        this.start(node);
        break;
      case 'run-command':
        assert.equal(nodes[node]!.state, 'stopped');
        this.record = beginCommand(this.record!, node);
        if (this.quirks.delete(`command-fails ${node}`)) return halt('command-failed', '');
        this.install(node);
        break;
      case 'rehearse':
        if (this.quirks.has('rows-block')) return halt('conversion-blocked', '');
        break;
      case 'set-timer':
        assert.equal(node, this.leaders[action.key]);
        assert.ok(action.milliseconds <= 2 * this.timers[action.key]!);
        assert.equal(this.record!.timers?.[action.key], USUAL_TIMER, 'the usual timer is not on record');
        this.timers[action.key] = action.milliseconds;
        break;
      case 'convert':
        assert.equal(node, this.leaders[action.key]);
        assert.ok(
          this.record!.rehearsed?.fresh && this.timers[action.key]! >= 10 * this.rehearsed[action.key]!,
        );
        assert.ok(this.record!.nodes.every(({ state }) => state === 'done'));
        if (this.quirks.delete(`conversion-fails ${action.key}`)) return halt('conversion-failed', '');
        this.convert(action.key, node, 'baton');
        break;
      default:
    }
    if (killed && ['run-command', 'rehearse'].includes(action.kind)) return undefined;
    const done = action.kind === 'rehearse' ? { ...action, milliseconds: { ...this.rehearsed } } : action;
    this.record = advance(this.record!, done, cluster);
    return undefined;
  }

  install(node: string): void {
    const own = this.nodes[node]!;
    own.runs++;
    if (this.record!.kind !== 'restart' && !this.quirks.has(`installs-nothing ${node}`))
      own.installed = this.brings;
    if (this.quirks.has('package-starts')) this.start(node);
    own.outdated = this.quirks.delete(`replaced-after-start ${node}`);
  }

  private convert(key: string, node: string, by: string): void {
    this.live[key] = this.nodes[node]!.applied[key] = this.nodes[node]!.installed;
    this.conversions.push(`${key} by ${by}`);
    for (const other of this.running) if (other !== this.leaders[key]) this.nodes[other]!.state = 'syncing';
    const leader = this.nodes[this.leaders[key] ?? node]!;
    leader.applied[key] = this.live[key];
  }

  private start(node: string): void {
    const own = this.nodes[node]!;
    if (this.running.includes(node)) return;
    Object.assign(own, { state: 'syncing', outdated: false });
    for (const key of KEYS) {
      const isHigher = identify(key, own.installed).version > identify(key, this.live[key]!).version;
      if (isHigher && (!own.held || this.quirks.has('hold-fails'))) this.convert(key, node, 'ovn-ctl');
    }
  }

  private stop(node: string, state: Node['state']): void {
    this.nodes[node]!.state = state;
    for (const key of KEYS) if (this.leaders[key] === node) this.leaders[key] = undefined;
  }

  /** Makes the next move that the servers would. False if there is none. */
  tick(): boolean {
    if (this.running.length * 2 <= this.voters) return false;
    const leaderless = KEYS.find((key) => this.leaders[key] === undefined);
    const node = leaderless
      ? this.running.at(-1)
      : this.running.find((each) => this.nodes[each]!.state === 'syncing');
    if (node === undefined) return false;
    if (leaderless) this.leaders[leaderless] = node;
    Object.assign(this.nodes[node]!, { state: 'in-sync', applied: { ...this.live } });
    return true;
  }

  /** Something that the update did not ask for. */
  happen(event: string): void {
    const [what = '', first = '', second = ''] = event.split(' ');
    if (what === 'leads' && this.nodes[first]!.state === 'in-sync') this.leaders[second] = first;
    else if (what === 'offline' || what === 'stopped') this.stop(first, what);
    else if (what === 'back') this.start(first);
    else if (what === 'rehearses') this.rehearsed[first] = Number(second);
    else if (what === 'brings') this.brings = first;
    else if (what === 'has') this.nodes[first]!.installed = second;
    else if (what === 'stale-voter') this.stale++;
    else if (what === 'mended') this.quirks.clear();
    else this.quirks.add(event);
  }
}
