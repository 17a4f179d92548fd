import { setTimeout as sleep } from 'node:timers/promises';

export class TimeoutError extends Error {}

/** The passing of time, in milliseconds. */
export interface Timer {
  uptime(): number;
  sleep(milliseconds: number): Promise<void>;
}

const REAL_TIME: Timer = { uptime: () => performance.now(), sleep };

/** A point in time that bounds every wait below it. */
export class Deadline {
  private constructor(
    private readonly end: number,
    private readonly timer: Timer,
  ) {}

  static after(milliseconds: number, timer = REAL_TIME): Deadline {
    return new Deadline(timer.uptime() + milliseconds, timer);
  }

  /** Milliseconds left, and at least 1, since 0 means "no limit" to most timers. */
  get left(): number {
    return Math.max(1, Math.ceil(this.end - this.timer.uptime()));
  }

  get passed(): boolean {
    return this.timer.uptime() >= this.end;
  }

  /** The earlier of this deadline and `milliseconds` from now. */
  within(milliseconds: number): Deadline {
    return new Deadline(Math.min(this.end, this.timer.uptime() + milliseconds), this.timer);
  }

  /**
   * Asks until there is an answer, which is anything but undefined. Gives undefined once the time is up or `signal`
   * is aborted. It always asks once, and once more after each pause, so what it gives up on is never stale.
   */
  async poll<T>(
    ask: () => T | undefined | Promise<T | undefined>,
    everyMilliseconds: number,
    signal?: AbortSignal,
  ): Promise<T | undefined> {
    for (;;) {
      const answer = await ask();
      if (answer !== undefined || this.passed || signal?.aborted) return answer;
      await this.timer.sleep(Math.min(everyMilliseconds, this.left));
    }
  }

  /** Asks until the answer is yes or the time is up, and says which. */
  async until(ask: () => boolean | Promise<boolean>, everyMilliseconds = 10): Promise<boolean> {
    return (await this.poll(async () => (await ask()) || undefined, everyMilliseconds)) ?? false;
  }
}
