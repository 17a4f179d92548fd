import { randomBytes } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { Deadline } from '../../../agents/deadline';
import { messageOf } from '../../../agents/errors';
import { OVN_DATABASES } from '../../../agents/ovndb-layout';
import { readRecord, valueOf } from '../../../schemas/record';
import type { Lab } from '../lab';
import { HUB, PROGRAMS } from '../layout';
import { LedgerEvent } from './event';
import { drainMembers } from './members';
import { type Journal, type LedgerReport, makeReport } from './report';

const TIME_LIMIT = 30 * 60_000;

/** A client that writes to both databases through the VIP, and later checks that nothing was lost. */
export class Ledger {
  private readonly journal: Journal = {
    id: randomBytes(2).toString('hex'),
    writes: { nb: [], sb: [] },
    end: undefined,
  };
  private readonly acknowledged = { nb: 0, sb: 0 };
  private readonly input = new PassThrough();
  private readonly ended: Promise<void>;
  private failure: string | undefined;

  constructor(private readonly lab: Lab) {
    const argv = ['node', `${PROGRAMS}/ledger.cjs`, this.journal.id, String(TIME_LIMIT)];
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
      OVN_DATABASES.filter(({ key }) => this.acknowledged[key] < before[key] + count).map(
        ({ title }) => title,
      );
    const stopped = (): boolean => this.failure !== undefined || this.journal.end !== undefined;
    await Deadline.after(withinMs).until(() => findBehind().length === 0 || stopped(), 20);
    if (findBehind().length === 0) return;
    if (stopped())
      throw new Error(`the ledger has stopped: ${this.failure ?? 'it was finished, or ran out of time'}`);
    throw new Error(
      `${findBehind().join(' and ')} did not take ${count} writes through the VIP in ${withinMs / 1000} s`,
    );
  }

  /** Stops writing, with no report. */
  async stop(): Promise<void> {
    this.input.end();
    await this.ended;
  }

  /** Stops writing, gives the members on `nodes` up to `drainMs` to become equal, and audits the master. */
  async finish({ nodes = this.lab.nodes, drainMs = 20_000 } = {}): Promise<LedgerReport> {
    for (const node of nodes) this.lab.address(node);
    await this.stop();
    if (this.failure !== undefined) throw new Error(`the ledger failed: ${this.failure}`);
    return makeReport(this.journal, await drainMembers(this.lab, nodes, Deadline.after(drainMs)), nodes);
  }

  private note(line: string): void {
    const event = valueOf(readRecord(LedgerEvent, line));
    if (event === undefined) this.failure = `${this.failure ?? ''}${line}\n`;
    else if ('end' in event) this.journal.end = event.end;
    else {
      this.journal.writes[event.key].push(event.write);
      if (event.write.outcome === 'acknowledged') this.acknowledged[event.key]++;
    }
  }
}

/** Resolves once both databases have taken a first write. */
export async function startLedger(lab: Lab): Promise<Ledger> {
  const ledger = new Ledger(lab);
  try {
    await ledger.progress(1);
    return ledger;
  } catch (error) {
    await ledger.stop();
    throw error;
  }
}
