import { randomBytes } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { Deadline } from '../../../agents/lib/system/deadline';
import { messageOf } from '../../../agents/lib/system/errors';
import { readRecord, valueOf } from '../../../schemas/record';
import type { Lab } from '../lab';
import { HUB, PROGRAMS } from '../layout';
import { type LedgerDatabase, OVN_LEDGER } from './databases';
import { findLongestPause } from './decide/audit';
import { LedgerEvent } from './decide/writes';
import { drainMembers, type Route } from './members';
import { type Journal, type LedgerReport, makeReport } from './report';

const TIME_LIMIT = 30 * 60_000;

export interface LedgerOptions {
  /** Where clients connect; the lab's VIP, or all the members of a RAFT lab, unless given. IPv6 has no brackets. */
  address?: string | string[];
  /** Whether writers insist on a RAFT leader; in a RAFT lab they do unless this is false. */
  leaderOnly?: boolean;
  /** Set if `address` is a load balancer's. */
  balanced?: boolean;
  /** With their ports, keys and sockets. OVN's two unless given. */
  databases?: LedgerDatabase[];
}

/** A client that writes to each database through the VIP or a list of members, and later checks that nothing was lost. */
export class Ledger {
  readonly id = randomBytes(2).toString('hex');
  private readonly route: Route;
  private readonly journal: Journal;
  private readonly acknowledged: Record<string, number> = {};
  private readonly input = new PassThrough();
  private readonly ended: Promise<void>;
  private failure: string | undefined;

  constructor(
    private readonly lab: Lab,
    {
      address = lab.clientAddresses,
      leaderOnly = lab.raft,
      balanced = false,
      databases = Object.values(OVN_LEDGER).map((database) => ({ ...database, tls: lab.keys })),
    }: LedgerOptions = {},
  ) {
    const { id } = this;
    this.route = { addresses: [address].flat(), leaderOnly, balanced, databases };
    this.journal = { id, databases, writes: {}, end: undefined };
    const argv = ['node', `${PROGRAMS}/ledger.cjs`, id, String(TIME_LIMIT), JSON.stringify(this.route)];
    const onLine = (line: string): void => this.note(line);
    this.ended = lab.exec(HUB, argv, { input: this.input, timeout: TIME_LIMIT + 10_000, onLine }).then(
      () => undefined,
      (error: unknown) => void (this.failure ??= messageOf(error).split('\n')[0]),
    );
  }

  /** Resolves once each database has acknowledged `count` more writes. */
  async progress(count = 10, withinMs = 60_000): Promise<void> {
    const before = { ...this.acknowledged };
    const findBehind = (): string[] =>
      this.route.databases
        .filter(({ key }) => (this.acknowledged[key] ?? 0) < (before[key] ?? 0) + count)
        .map(({ title }) => title);
    const stopped = (): boolean => this.failure !== undefined || this.journal.end !== undefined;
    await Deadline.after(withinMs).until(() => findBehind().length === 0 || stopped(), 20);
    if (findBehind().length === 0) return;
    if (stopped())
      throw new Error(`the ledger has stopped: ${this.failure ?? 'it was finished, or ran out of time'}`);
    throw new Error(
      `${findBehind().join(' and ')} did not take ${count} writes${this.route.addresses.length > 1 ? '' : ' through the VIP'} in ${withinMs / 1000} s`,
    );
  }

  /** The longest time in which one database acknowledged nothing. Valid after `stop`. */
  get longestPauseMs(): number {
    const { writes, end = 0 } = this.journal;
    return Math.round(Math.max(0, ...Object.values(writes).map((each) => findLongestPause(each, end))));
  }

  /** The longest time for which a client that only listens had not heard of a write. Valid after `stop`. */
  get longestDeafnessMs(): number {
    return Math.round(this.journal.deafness ?? 0);
  }

  /** Stops writing, with no report. */
  async stop(): Promise<void> {
    this.input.end();
    await this.ended;
  }

  /** Stops writing, gives the members on `nodes` up to `drainMs` to become equal, and audits the master or leader. */
  async finish({ nodes = this.lab.nodes, drainMs = 20_000 } = {}): Promise<LedgerReport> {
    for (const node of nodes) this.lab.address(node);
    await this.stop();
    if (this.failure !== undefined) throw new Error(`the ledger failed: ${this.failure}`);
    const members = await drainMembers(this.lab, this.route, nodes, Deadline.after(drainMs));
    return makeReport(this.journal, members, nodes);
  }

  private note(line: string): void {
    const event = valueOf(readRecord(LedgerEvent, line));
    if (event === undefined) this.failure = `${this.failure ?? ''}${line}\n`;
    else if ('end' in event) Object.assign(this.journal, event);
    else {
      const { key, write } = event;
      (this.journal.writes[key] ??= []).push(write);
      if (write.outcome === 'acknowledged') this.acknowledged[key] = (this.acknowledged[key] ?? 0) + 1;
    }
  }
}

/** Resolves once each database has taken a first write. */
export async function startLedger(lab: Lab, options?: LedgerOptions): Promise<Ledger> {
  const ledger = new Ledger(lab, options);
  try {
    await ledger.progress(1);
    return ledger;
  } catch (error) {
    await ledger.stop();
    throw error;
  }
}
