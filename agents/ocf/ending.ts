import { Deadline } from '../lib/system/deadline';
import { messageOf } from '../lib/system/errors';
import { Ocf, OcfError } from './exit-codes';
import { type Log, oneLine } from '../lib/system/log';

// How an action ends, whichever process runs it.

interface TimeLimit {
  deadline: Deadline;
  /** Rejects a little after the deadline, while Pacemaker would still read a reason. */
  overrun: (signal?: AbortSignal) => Promise<never>;
}

export function limitTime(action: string, timeoutMilliseconds: number, spentMilliseconds = 0): TimeLimit {
  const margin = Math.min(2000, timeoutMilliseconds / 5);
  const deadline = Deadline.after(timeoutMilliseconds - margin - spentMilliseconds);
  const late = new Error(`${action} did not finish within its timeout of ${timeoutMilliseconds / 1000} s`);
  return {
    deadline,
    overrun: (signal) =>
      new Promise((_, reject) => {
        const timer = setTimeout(() => reject(late), deadline.left + margin / 2);
        signal?.addEventListener('abort', () => clearTimeout(timer));
      }),
  };
}

export interface Failure {
  exit: Ocf;
  reason: string;
}

export const describeFailure = (error: unknown): Failure => ({
  exit: error instanceof OcfError ? error.exit : Ocf.genericError,
  reason: oneLine(messageOf(error)),
});

export function logFailure(log: Log, action: string, { exit, reason }: Failure): void {
  if (exit !== Ocf.degraded) log.error(`${action}: ${reason}`);
}
