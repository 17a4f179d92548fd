import type { Deadline } from '../../../lib/system/deadline';
import type { Clock } from '../../ports/ports';

/** Where no monitor comes, as when the transition has failed or is held up. */
const LONGEST_MILLISECONDS = 5000;
const POLL_MILLISECONDS = 10;

/**
 * Rule 8: the time from this member's promote or demote to its role's first monitor, which Pacemaker starts together
 * with the VIP. The watcher writes nothing to the CIB meanwhile.
 */
export class HandOver {
  private end: Deadline | undefined;

  constructor(private readonly clock: Clock) {}

  get isUnderWay(): boolean {
    return this.end?.passed === false;
  }

  begin(): void {
    this.end = this.clock.after(LONGEST_MILLISECONDS);
  }

  /** A monitor that was cancelled for a later action does not end that one's. */
  async endWith<T>(monitoring: Promise<T>): Promise<T> {
    const { end } = this;
    try {
      return await monitoring;
    } finally {
      if (this.end === end) this.end = undefined;
    }
  }

  /** Says whether it had to wait. */
  async awaitEnd(): Promise<boolean> {
    const waits = this.isUnderWay;
    while (this.isUnderWay) await this.clock.sleep(POLL_MILLISECONDS);
    return waits;
  }
}
