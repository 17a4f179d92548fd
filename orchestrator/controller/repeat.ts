import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../../agents/lib/system/log';
import type { Holdings, Task, TaskResult } from '../../schemas/controller';
import { findRetry } from './decide/schedule';

/** Keeps a task that always claims to be due from taking the node. */
const SHORTEST_WAIT = 1000;
/** The most that a timer takes. */
const LONGEST_WAIT = 2 ** 31 - 1;

/** Runs one task whenever it says that it is due, one run at a time. */
export class Repeater {
  /** Since this controller started. */
  readonly counters = { runs: 0, failures: 0, failuresInARow: 0 };
  holdings: Holdings | undefined;
  private alarm = new AbortController();
  private last: TaskResult | undefined;

  constructor(
    readonly task: Task,
    private readonly options: { run: () => Promise<TaskResult>; period: number; log: Log },
  ) {}

  /** Ends the wait. During a run, it calls for another, since this one may have looked too early. */
  wake(): void {
    this.alarm.abort();
  }

  async repeat(signal: AbortSignal): Promise<void> {
    const isEnded = (): boolean => signal.aborted;
    signal.addEventListener('abort', () => this.wake());
    while (!isEnded()) {
      this.alarm = new AbortController();
      const result = await this.options.run();
      if (isEnded()) return;
      this.note(result);
      const { failuresInARow } = this.counters;
      const wait =
        failuresInARow > 0 ? findRetry(failuresInARow, this.options.period) : (result.dueIn ?? Infinity);
      const bounded = Math.min(Math.max(wait, SHORTEST_WAIT), LONGEST_WAIT);
      await sleep(bounded, undefined, { signal: this.alarm.signal }).catch(() => undefined);
    }
  }

  /** Logs only what is new, so that a quiet cluster has a quiet log. */
  private note(result: TaskResult): void {
    const { counters, task, last } = this;
    const { log } = this.options;
    const { done, notes, error, holdings } = result;
    for (const line of [...done, ...notes.filter((each) => !last?.notes.includes(each))])
      log.info(`${task}: ${line}`);
    if (error !== null && error !== last?.error) log.error(`${task}: ${error}`);
    if (error === null && last?.error) log.info(`${task}: it works again`);
    this.last = result;
    counters.runs++;
    counters.failures += Number(error !== null);
    counters.failuresInARow = error === null ? 0 : counters.failuresInARow + 1;
    this.holdings = holdings ?? this.holdings;
  }
}
