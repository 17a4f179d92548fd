import { type Deadline, TimeoutError } from '../../lib/system/deadline';
import type { ActionContext } from '../../ocf/agent';
import { killBackground } from '../../ocf/background';
import { takeLock } from '../../lib/system/lock';
import { lockFile } from './member';

const COURTESY_MILLISECONDS = 3000;

/**
 * Takes the lock until this process exits, from the watcher if need be: that may be waiting
 * for a frozen server, and demote and stop must not.
 */
export async function takeCharge(context: ActionContext, deadline: Deadline): Promise<void> {
  try {
    await takeLock(lockFile(context), deadline.within(Math.min(COURTESY_MILLISECONDS, deadline.left / 2)));
  } catch (error) {
    if (!(error instanceof TimeoutError)) throw error;
    await killBackground(context);
    await takeLock(lockFile(context), deadline);
  }
}
