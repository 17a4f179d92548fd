import { messageOf } from '../../../lib/system/errors';
import { runFile } from '../../../lib/system/run-folder';
import { demoteLocked } from '../demote';
import type { Member } from '../member';
import { monitorInWatcher } from '../monitor';
import { promoteLocked } from '../promote';
import { followClientList } from './client-list';
import { watchDaemons } from './dead-daemons';
import { hangUpOldClients } from './hang-up';
import { guardAgainstLag } from './lag-guard';
import { searchLostWrites } from './lost-writes';
import { runChecks } from './checks';
import { guardQuorum } from './quorum-guard';
import { guardRecords } from './records-guard';
import { reconcile } from './reconcile';
import { guardAgainstWipes } from './wipe-guard';

// The member's one lasting process. But for its periodic checks, it works only when an action asks or
// a daemon ends. Without it, each action does its own work, and a monitor starts another.

/** For any one piece of work. Demote and stop kill a watcher that holds the lock for long. */
const WORK_MILLISECONDS = 600_000;
const TURN_MILLISECONDS = 5000;

/** Longer work may be stuck on a frozen server, and only another process can take the lock from that. */
const LOCK_MILLISECONDS = 300;

/** Pacemaker starts a role's first monitor together with the VIP, for which clients are waiting. */
const HAND_OVER_MILLISECONDS = 1000;

/** Gives false if the lock is not free. */
async function ifLockIsFree(member: Member, act: (member: Member) => Promise<void>): Promise<boolean> {
  const release = await member.processes
    .takeLock(member.deadline.within(LOCK_MILLISECONDS))
    .catch(() => undefined);
  if (!release) return false;
  // After a failure, the lock goes with this process, as does whatever the action has left under way.
  await act(member);
  release();
  return true;
}

export async function watch(started: Member): Promise<void> {
  const member = (): Member => ({ ...started, deadline: started.clock.after(WORK_MILLISECONDS) });
  const rearm = watchDaemons(member);
  const lostWrites = searchLostWrites();
  let wakeUp = new AbortController();
  let handOver = started.clock.after(0);
  let state: 'working' | 'resting' = 'resting';
  const show = (next: typeof state): void => {
    state = next;
    started.files.write(runFile(started, 'watcher.state'), `${state}\n`);
  };

  const { isInCharge, drain } = await started.processes.serveRequests(async (request, caller) => {
    if (request === 'promote' || request === 'demote') {
      lostWrites.cancel();
      await started.processes.runInWatcher(request, caller, (context, succeed) =>
        ifLockIsFree({ ...started, ...context }, async (locked) => {
          const finish = (): Promise<void> => {
            handOver = started.clock.after(HAND_OVER_MILLISECONDS);
            return succeed();
          };
          await (request === 'promote' ? promoteLocked(locked, finish) : demoteLocked(locked).then(finish));
        }),
      );
      return;
    }
    const hurried = request === 'monitor' && !handOver.passed;
    if (request === 'wake' || (hurried && state === 'resting')) wakeUp.abort();
    rearm();
    const result = request === 'monitor' ? await monitorInWatcher(member(), hurried) : undefined;
    return caller.answer(String(result ?? ''));
  });
  const wake = (): void => wakeUp.abort();
  const guarding = runChecks(member, isInCharge, [
    guardQuorum(wake),
    guardAgainstLag(),
    hangUpOldClients(),
    followClientList(),
    guardRecords(wake),
    guardAgainstWipes(wake),
  ]);
  wakeUp.abort();
  while (isInCharge()) {
    await started.clock.sleep(TURN_MILLISECONDS, wakeUp.signal).catch(() => undefined);
    if (!wakeUp.signal.aborted) continue;
    wakeUp = new AbortController();
    const { signal } = wakeUp;
    rearm();
    show('working');
    await reconcile(member(), { interrupt: signal, isInCharge, afterLook: rearm, lostWrites }).catch(
      (error: unknown) => started.log.warn(`cannot bring this member to rest: ${messageOf(error)}`),
    );
    show('resting');
  }
  await Promise.all([drain(), guarding]);
}
