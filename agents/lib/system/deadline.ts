import { setTimeout as sleep } from 'node:timers/promises';

export class TimeoutError extends Error {}

/** A point in time that bounds every wait below it. */
export class Deadline {
  private constructor(private readonly end: number) {}

  static after(milliseconds: number): Deadline {
    return new Deadline(performance.now() + milliseconds);
  }

  /** Milliseconds left, and at least 1, since 0 means "no limit" to most timers. */
  get left(): number {
    return Math.max(1, Math.ceil(this.end - performance.now()));
  }

  get passed(): boolean {
    return performance.now() >= this.end;
  }

  /** The earlier of this deadline and `milliseconds` from now. */
  within(milliseconds: number): Deadline {
    return new Deadline(Math.min(this.end, performance.now() + milliseconds));
  }

  /** Asks until the answer is yes or the time is up, and says which. Always asks once. */
  async until(ask: () => boolean | Promise<boolean>, everyMilliseconds = 10): Promise<boolean> {
    while (!(await ask())) {
      if (this.passed) return false;
      await sleep(Math.min(everyMilliseconds, this.left));
    }
    return true;
  }
}
