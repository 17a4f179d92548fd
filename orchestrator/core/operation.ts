import { setTimeout as sleep } from 'node:timers/promises';
import type { Done, Halt, Wait } from './decide/progress';
import { describeFailure, Halted } from './exit';
import { formatDuration } from './terminal/duration';

const POLL_INTERVAL = 300;
const FIRST_REPORT = 5000;
const NEXT_REPORT = 30_000;

export function haltIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new Halted('interrupted', 'interrupted');
}

interface WaitLimits {
  /** How long it may wait between two actions, in milliseconds. Without one, it is the planner's to give up. */
  timeout?: number;
  /** Shorter limits, by a wait's code, for as long as that code lasts. */
  limits?: Record<string, number>;
  /** Is told now and then of a wait that goes on. */
  report?: (wait: Wait) => void;
}

export interface Operation<Seen, Action> extends WaitLimits {
  observe: () => Promise<Seen>;
  next: (seen: Seen) => Action | Wait | Halt | Done;
  /** Gives nothing after a step forward, and otherwise what is awaited. */
  perform?: (seen: Seen, action: Action) => Promise<Wait | undefined>;
  /** Runs each time that `next` says to wait. */
  whileWaiting?: (seen: Seen) => Promise<void>;
  /** It is heeded after a look, so an operation that has just succeeded is not called interrupted. */
  signal?: AbortSignal;
}

/** Bounds the waiting between two actions, and reports on it. */
class WaitTimer {
  private readonly began = performance.now();
  private current = { code: '', since: 0 };
  private nextReport = this.began + FIRST_REPORT;

  constructor(private readonly options: WaitLimits) {}

  check(wait: Wait): void {
    const { timeout = Infinity, limits = {}, report } = this.options;
    const { code, why } = wait;
    const now = performance.now();
    if (code !== this.current.code) this.current = { code, since: now };
    const limit = limits[code] ?? Infinity;
    const passed = now - this.began >= timeout ? timeout : now - this.current.since >= limit && limit;
    if (passed !== false) throw new Halted(code, `timed out after ${formatDuration(passed)}: ${why}`);
    if (now < this.nextReport) return;
    report?.(wait);
    this.nextReport = now + NEXT_REPORT;
  }
}

const isDone = (step: { kind: string }): step is Done => step.kind === 'done';
const isHalt = (step: { kind: string }): step is Halt => step.kind === 'halt';
const isWait = (step: { kind: string }): step is Wait => step.kind === 'wait';

/**
 * Observes, takes one step, and observes again, until the planner says done; then gives what was last seen.
 * Throws Halted if the planner says so, on a time limit, or on the signal.
 */
export async function runOperation<Seen, Action extends { kind: string } = never>(
  operation: Operation<Seen, Action>,
): Promise<Seen> {
  const { observe, next, perform, whileWaiting, signal } = operation;
  let timer = new WaitTimer(operation);
  for (;;) {
    const seen = await observe();
    const step = next(seen);
    if (isDone(step)) return seen;
    if (isHalt(step)) throw new Halted(step.code, step.why);
    haltIfAborted(signal);
    if (isWait(step)) await whileWaiting?.(seen);
    const awaited = isWait(step) ? step : await perform?.(seen, step);
    if (awaited) {
      timer.check(awaited);
      await sleep(POLL_INTERVAL);
    } else timer = new WaitTimer(operation);
  }
}

/** If `work` fails, `undo` takes back what it can, and gives what is left in words, which the error then ends with. */
export async function undoOnFailure<T>(
  work: () => Promise<T>,
  undo: (why: string) => Promise<string>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const { why } = describeFailure(error);
    throw new Error(`${why}. ${await undo(why)}`, { cause: error });
  }
}
