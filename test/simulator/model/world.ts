import type { MemberSpec } from '../../../agents/lib/protocol/spec';
import type { Disk as Space } from '../../../agents/lib/protocol/observed';
import type { Request } from '../../../agents/ocf/watcher';
import type { Caller } from '../../../agents/ocf/run-in-watcher';
import type { MemberReport } from '../../../schemas/member-report';
import { type Invariant, Violation } from '../invariants';
import { Ledger } from '../ledger';
import type { Trap } from '../ports/calls';
import { Dice, Scheduler } from '../scheduler';
import type { Cib } from './cib';
import { Disk } from './disk';
import type { Server } from './ovsdb';
import type { Operation } from './pacemaker';
import type { Process } from './process';
import { FIRST_RELEASE, KEYS } from './releases';

export const RESOURCE = 'ovn';
export const DATA_FOLDER = '/data';
export const VIP = '10.0.0.100';
/** Virtual time 0, in milliseconds since 1970. */
export const EPOCH = Date.UTC(2026, 0, 1);

export const fileOf = (key: string) => `${DATA_FOLDER}/${key}.db`;

const specify = (large: boolean): MemberSpec => ({
  databases: KEYS.map((key, index) => ({
    key,
    name: key,
    globalTable: 'Global',
    boilerplateTables: [],
    schemaFile: `/usr/${key}.ovsschema`,
    file: fileOf(key),
    socket: `/run/${key}.sock`,
    controlSocket: `/run/${key}.ctl`,
    pidfile: `/run/${key}.pid`,
    logFile: `/log/${key}.log`,
    clientPort: 6641 + index,
    peerPort: 6643 + index,
    serverOptions: [],
  })),
  companion: {
    program: 'northd',
    options: [],
    niceness: 0,
    pidfile: '/run/northd.pid',
    logFile: '/log/northd.log',
  },
  vip: VIP,
  clientAddress: VIP,
  clientProbeMilliseconds: 5000,
  peerProbeMilliseconds: 60_000,
  chainAboveBytes: large ? 0 : Infinity,
  upgrade: 'on-promote',
});

export interface Attributes {
  report?: MemberReport;
  score?: string;
  reseed?: true;
}

export class Node {
  installed = FIRST_RELEASE;
  disk = new Disk();
  /** Lasts until the node reboots. */
  memory = new Disk();
  space: Space = 'ample';
  powered = true;
  readonly processes = new Set<Process>();
  /** By database key, those that run. */
  readonly servers = new Map<string, Server>();
  lock: Process | undefined;
  watcher: { process: Process; handle: (request: Request, caller: Caller) => Promise<void> } | undefined;
  hasVip = false;

  /** Cut off from the other nodes, but not from its clients. */
  isolated = false;
  /** The nodes to which only the peer ports are cut. */
  cutFrom: readonly string[] = [];
  /** Which of Pacemaker's tools fail here. */
  brokenTools: 'cibadmin' | 'all' | undefined;
  /** Every promote fails here before it begins. */
  brokenPromote = false;
  /** Notifications do not reach it. */
  deaf = false;
  /** Its attributes reach the CIB no sooner. */
  attributesDue = 0;
  trap: Trap | undefined;

  // What the cluster believes.
  membership: 'online' | 'unclean' | 'offline' = 'online';
  /** In Corosync's ring. */
  votes = true;
  role: 'unknown' | 'stopped' | 'unpromoted' | 'promoted' = 'stopped';
  operation: { kind: Operation; hasSuccessor?: boolean } | undefined;
  /** Its role's first monitor waits for the end of the transition. */
  awaitsMonitor = false;
  failed = false;
  /** By a failed start, until a cleanup. */
  banned = false;
  lastFailure: { action: string; exit: number; reason: string } | undefined;
  failedPromotes: { count: number; time: number } | undefined;
  /** What its history showed when Pacemaker stopped there. */
  leftPromoted = false;
  /** When that was. */
  left = -Infinity;
  standby = false;
  maintenance = false;
  /** Pacemaker is being stopped here, or has been, and Corosync with it or not. */
  stopping: 'pacemaker' | 'both' | undefined;
  attributes: Attributes = {};
  /** What it has of the CIB once it is in a partition of its own. */
  ownCib: Cib | undefined;

  constructor(
    readonly name: string,
    readonly address: string,
  ) {}
}

export interface Shape {
  size: number;
  /** The databases are so large that a copy stalls its source, and the backups form a chain. */
  large: boolean;
  /** Nothing but the agent aborts a transition, and no monitor falls due in the middle of one. */
  calm?: boolean;
}

export class World {
  readonly scheduler = new Scheduler();
  dice = new Dice(0);
  readonly nodes: Node[];
  readonly spec: MemberSpec;
  readonly ledger = new Ledger(this);
  pids = 0;

  cib: Cib = { records: {}, constraints: [], version: 0 };
  /** Every earlier configuration, for an operator to put back. */
  oldCibs: Cib[] = [];
  quorate = true;
  /** The node that `pcs resource move` names. */
  preferred: Node | undefined;
  /** From a demote or a fencing until the VIP starts. */
  handingOver = false;
  /** Pacemaker is about to plan. */
  planning = false;
  /** How the next conversions fail, if they do. */
  conversions: 'fail' | 'come out empty' | undefined;

  /** When anything last happened that an agent or Pacemaker could notice. */
  changed = 0;
  /** When the last fault that ends by itself does. */
  faultsEnd = 0;
  /** What has happened in this history. */
  seen = new Set<string>();
  private awaited: { what: string; resolve: () => void } | undefined;

  constructor(
    readonly shape: Shape,
    readonly trace?: string[],
  ) {
    this.nodes = Array.from(
      { length: shape.size },
      (_, at) => new Node('abcde'.charAt(at), `10.0.0.${at + 1}`),
    );
    this.spec = specify(shape.large);
  }

  get now(): number {
    return this.scheduler.now;
  }

  tell(node: Node | undefined, text: string): void {
    this.trace?.push(`    ${(this.now / 1000).toFixed(3)} ${node?.name ?? '-'}: ${text}`);
  }

  /** Marks a change, and notes it for the coverage and the trace. */
  note(node: Node | undefined, what: string, detail = ''): void {
    this.changed = this.now;
    this.seen.add(what);
    if (what === this.awaited?.what) this.awaited.resolve();
    if (what === 'demote-begun' || what === 'fenced' || what === 'vip-started')
      this.handingOver = what !== 'vip-started';
    if (this.trace) this.tell(node, `${what} ${detail}`.trimEnd());
  }

  awaitNote(what: string): Promise<void> {
    return new Promise((resolve, reject) => {
      this.awaited = { what, resolve };
      this.scheduler.after(30_000, () => reject(new Violation('not-converged', `no ${what} comes`)));
    });
  }

  noteCibWrite(): void {
    if (this.handingOver) this.seen.add('aborted');
  }

  /** It throws nothing, since the agent's code may be the caller, and would catch that. */
  violate(invariant: Invariant, message: string): void {
    this.scheduler.stop(new Violation(invariant, message));
  }
}

/** Whether the kernels of two nodes hear each other. */
export const isLinked = (from: Node, to: Node) =>
  from.powered && to.powered && !from.isolated && !to.isolated;

export const canReplicate = (from: Node, to: Node) =>
  isLinked(from, to) && !from.cutFrom.includes(to.name) && !to.cutFrom.includes(from.name);
