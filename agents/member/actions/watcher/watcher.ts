import { messageOf } from '../../../lib/system/errors';
import { runFile } from '../../../lib/system/run-folder';
import type { Caller } from '../../../ocf/run-in-watcher';
import { demoteLocked } from '../demote';
import { type Member, within } from '../member';
import { monitorInWatcher } from '../monitor';
import { invalidateObservations, readLastObservation } from '../observe/cluster';
import { wasSilent } from '../observe/silence';
import { promoteLocked } from '../promote';
import { dismissClients, followClientList } from './client-list';
import { watchDaemons } from './dead-daemons';
import { HandOver } from './hand-over';
import { hangUpOldClients } from './hang-up';
import { guardAgainstLag } from './lag-guard';
import { searchLostWrites } from './lost-writes';
import { runChecks } from './checks';
import { guardQuorum } from './quorum-guard';
import { guardRecords } from './records-guard';
import { reconcile } from './reconcile';
import { awaitSlowServers } from './slow-servers';
import { guardAgainstWipes } from './wipe-guard';

// The member's one lasting process. But for its periodic checks, it works only when an action asks or
// a daemon ends. Without it, each action does its own work, and a monitor starts another.

/** For any one piece of work. Demote and stop kill a watcher that holds the lock for long. */
const WORK_MILLISECONDS = 600_000;
const TURN_MILLISECONDS = 5000;

/** Longer work may be stuck on a frozen server, and only another process can take the lock from that. */
const LOCK_MILLISECONDS = 300;

/** A server that clients keep busy ends what they have asked for first. */
const DISMISSAL_MILLISECONDS = 3000;

async function tryLock(member: Member, request: 'promote' | 'demote'): Promise<(() => void) | undefined> {
  const take = (): Promise<(() => void) | undefined> =>
    member.processes.takeLock(member.deadline.within(LOCK_MILLISECONDS)).catch(() => undefined);
  const release = await take();
  if (release || request === 'promote' || wasSilent(member)) return release;
  // The lock's holder may be waiting for such a server, and must not let them in again.
  invalidateObservations(member);
  await dismissClients(within(member, DISMISSAL_MILLISECONDS));
  return take();
}

export async function watch(started: Member): Promise<void> {
  const member = (): Member => ({ ...started, deadline: started.clock.after(WORK_MILLISECONDS) });
  const rearm = watchDaemons(member);
  const lostWrites = searchLostWrites();
  const hangUp = hangUpOldClients();
  const handOver = new HandOver(started.clock);
  let lastChange: 'promote' | 'demote' | undefined;
  let wakeUp = new AbortController();
  const wake = (): void => wakeUp.abort();
  const show = (state: 'working' | 'resting'): void =>
    started.files.write(runFile(started, 'watcher.state'), `${state}\n`);

  function changeRole(request: 'promote' | 'demote', caller: Caller): Promise<void> {
    lostWrites.cancel();
    lastChange = request;
    handOver.begin();
    wake();
    return started.processes.runInWatcher(request, caller, async (context, succeed) => {
      const acting = { ...started, ...context };
      const release = await tryLock(acting, request);
      if (!release) return false;
      let hasFinished = false;
      const finish = (): Promise<void> => {
        if (!hasFinished) handOver.begin();
        hasFinished = true;
        wake();
        return succeed();
      };
      // After a failure, the lock goes with this process, as does whatever the action has left under way.
      if (request === 'demote')
        await demoteLocked(acting, caller.hasSuccessor ? finish : undefined).then(finish);
      else
        await promoteLocked(acting, {
          onServing: finish,
          isMonitored: () => !handOver.isUnderWay,
          isCalledOff: () => lastChange === 'demote',
          onVip: () => hangUp.round({ member: member(), observation: readLastObservation(started) }),
        });
      release();
      return true;
    });
  }

  const { isInCharge, drain } = await started.processes.serveRequests(async (request, caller) => {
    if (request === 'promote' || request === 'demote') return changeRole(request, caller);
    if (request === 'wake') wake();
    rearm();
    if (request !== 'monitor') return caller.answer('');
    const monitoring = monitorInWatcher(member(), handOver.isUnderWay);
    return caller.answer(String((await handOver.endWith(monitoring)) ?? ''));
  });
  const guarding = runChecks(member, isInCharge, [
    guardQuorum(wake),
    guardAgainstLag(),
    hangUp,
    followClientList(),
    guardRecords(wake),
    guardAgainstWipes(wake),
    awaitSlowServers(wake),
  ]);
  wakeUp.abort();
  while (isInCharge()) {
    await started.clock.sleep(TURN_MILLISECONDS, wakeUp.signal).catch(() => undefined);
    if (!wakeUp.signal.aborted) continue;
    wakeUp = new AbortController();
    const { signal } = wakeUp;
    rearm();
    show('working');
    await reconcile(member(), {
      interrupt: signal,
      isInCharge,
      afterLook: rearm,
      lostWrites,
      handOver,
    }).catch((error: unknown) => started.log.warn(`cannot bring this member to rest: ${messageOf(error)}`));
    // The file may be its successor's by now.
    if (isInCharge()) show('resting');
  }
  await Promise.all([drain(), guarding]);
}
