import { setTimeout as sleep } from 'node:timers/promises';
import { Deadline } from '../../agents/lib/system/deadline';
import { type Done, type Halt, halt, type Progress, type Wait, wait } from './decide/progress';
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

/** Gives the check to make after each wait, which bounds the waiting between two actions and reports on it. */
function limitWaiting({ timeout = Infinity, limits = {}, report }: WaitLimits): (wait: Wait) => void {
  const end = Deadline.after(timeout);
  let nextReport = Deadline.after(FIRST_REPORT);
  let current: { code: string; end: Deadline } | undefined;
  return (wait) => {
    const { code, why } = wait;
    const limit = limits[code] ?? Infinity;
    if (code !== current?.code) current = { code, end: Deadline.after(limit) };
    if (end.passed || current.end.passed)
      throw new Halted(code, `timed out after ${formatDuration(end.passed ? timeout : limit)}: ${why}`);
    if (!nextReport.passed) return;
    report?.(wait);
    nextReport = Deadline.after(NEXT_REPORT);
  };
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
  let checkWait = limitWaiting(operation);
  for (;;) {
    const seen = await observe();
    const step = next(seen);
    if (isDone(step)) return seen;
    if (isHalt(step)) throw new Halted(step.code, step.why);
    haltIfAborted(signal);
    if (isWait(step)) await whileWaiting?.(seen);
    const awaited = isWait(step) ? step : await perform?.(seen, step);
    if (awaited) {
      checkWait(awaited);
      await sleep(POLL_INTERVAL);
    } else checkWait = limitWaiting(operation);
  }
}

export type Limits = Required<Pick<Operation<unknown, never>, 'timeout' | 'signal'>>;

/** Looks until it is done. Throws if it has failed, or on the timeout or the signal. */
export async function awaitProgress(
  { timeout, signal }: Limits,
  look: () => Promise<Progress>,
): Promise<void> {
  function next(progress: Progress): Wait | Halt | Done {
    if (progress.kind === 'done') return progress;
    return progress.kind === 'failed' ? halt('failed', progress.why) : wait('timed-out', progress.why);
  }
  await runOperation({ observe: look, next, timeout, signal });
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
