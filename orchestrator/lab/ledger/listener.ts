import { setTimeout as sleep } from 'node:timers/promises';
import { Deadline } from '../../../agents/lib/system/deadline';
import type { JsonRpc } from '../../../agents/lib/ovsdb/json-rpc';
import type { Dialer } from './dialer';

const RETRY_EVERY = 50;
const ANSWER_WITHIN = 60_000;
const PROBE_EVERY = 5000;

/** Leaves a server that has fallen silent. */
function probe(session: JsonRpc): NodeJS.Timeout {
  const ask = (): Promise<unknown> => session.call('echo', [], Deadline.after(PROBE_EVERY));
  return setInterval(() => void ask().catch(() => session.close()), PROBE_EVERY);
}

/** A client that only listens, as an ovn-controller does between its probes. It reconnects when it is hung up. */
export class Listener {
  private session: JsonRpc | undefined;
  private stopped = false;
  private heard = performance.now();
  private lastWrite = 0;
  private deafSince: number | undefined;
  private longest = 0;

  private isStopped(): boolean {
    return this.stopped;
  }

  /** Resolves once it has been stopped. */
  async run(dialer: Dialer, database: string, table: string): Promise<void> {
    const hear = (): void => {
      this.endDeafness();
      this.heard = performance.now();
    };
    while (!this.isStopped()) {
      const turn = sleep(RETRY_EVERY);
      this.session = await dialer.dial();
      // Behind a VIP the new master hangs it up. With a list of members nobody does.
      const probing = this.session && dialer.endpoints.length > 1 ? probe(this.session) : undefined;
      const request = [database, null, { [table]: { select: { initial: false } } }];
      if (!this.isStopped()) {
        await this.session
          ?.call('monitor', request, Deadline.after(ANSWER_WITHIN))
          .then(() => (hear(), this.session?.listen(hear)))
          .catch(() => undefined);
      }
      clearInterval(probing);
      this.session?.close();
      await turn;
    }
  }

  /** A write to the table has been acknowledged. Its update may have come just before that. */
  expect(at: number): void {
    if (this.heard <= this.lastWrite) this.deafSince ??= at;
    this.lastWrite = at;
  }

  /** Gives the longest time for which it had not heard of an acknowledged write, in milliseconds. */
  stop(): number {
    this.stopped = true;
    this.session?.close();
    this.endDeafness();
    return this.longest;
  }

  private endDeafness(): void {
    const now = performance.now();
    this.longest = Math.max(this.longest, now - (this.deafSince ?? now));
    this.deafSince = undefined;
  }
}
