import { signal } from '../lib/system/processes';
import type { ActionContext } from './agent';
import { describeFailure, limitTime, logFailure } from './ending';
import { Ocf } from './exit-codes';

/** The launcher that waits for an action. */
export interface Caller {
  timeoutMilliseconds: number;
  /** Its transition is to promote another member, and to stop none. */
  hasSuccessor?: boolean;
  /** Aborts if it goes away, as when Pacemaker kills it. */
  gone: AbortSignal;
  /** Resolves once the answer has left this process. */
  answer: (text: string) => Promise<void>;
}

/** What the launcher takes for "run it yourself". */
export const DECLINED = '';

/**
 * Runs an action in the watcher, which has the code loaded, as if it were a process of its own: nothing of
 * it goes on after a failure, after its timeout, or once the launcher is dead. In each case this process ends.
 * `act` gives false if it has not begun. It may call `succeed` before it ends.
 */
export async function runInWatcher(
  context: ActionContext,
  action: string,
  caller: Caller,
  act: (context: ActionContext, succeed: () => Promise<void>) => Promise<boolean>,
): Promise<void> {
  // Pacemaker has given this action up before it began.
  if (caller.gone.aborted) return;
  const over = new AbortController();
  const answer = async (text: string): Promise<void> => {
    if (over.signal.aborted) return;
    over.abort();
    await caller.answer(text);
  };
  const succeed = (): Promise<void> => answer(String(Ocf.success));
  const { deadline, overrun } = limitTime(action, caller.timeoutMilliseconds);
  caller.gone.addEventListener('abort', () => signal(-process.pid, 'SIGKILL'), { signal: over.signal });
  try {
    const done = await Promise.race([act({ ...context, deadline }, succeed), overrun(over.signal)]);
    await (done ? succeed() : answer(DECLINED));
  } catch (error) {
    const failure = describeFailure(error);
    // First, since the action may still be running, and must not outlast the answer.
    logFailure(context.log, action, failure);
    await answer(`${failure.exit} ${failure.reason}`);
    process.exit(failure.exit);
  }
}
