import { judgeHealth } from '../../../lib/protocol/health';
import type { Deadline } from '../../../lib/system/deadline';
import { control } from '../daemons/servers';
import { type Member, whileLocked } from '../member';
import { observeLocal } from '../observe/local';
import { measureSlowness, noteSilence, renewSlowness } from '../observe/silence';
import { type Check, oneAtATime } from './checks';

/** Fifty clients that return together keep a large server silent for minutes. One that takes longer may be looping. */
const LONGEST_WORK_MILLISECONDS = 300_000;
const SAMPLE_MILLISECONDS = 1000;

/**
 * Gives the servers their time anew while each that keeps a question waiting uses the processor. A failover would
 * only take the same clients to another server, and begin their copies again.
 */
async function bearWork(member: Member, limit: Deadline): Promise<void> {
  const { spec, processes, clock } = member;
  const silent = new Map<string, number>();
  for (const database of spec.databases) {
    const pid = processes.find(database.key, database.pidfile);
    if (pid === undefined) continue;
    silent.set(database.key, pid);
    const answered = (): boolean => silent.delete(database.key);
    control(member, database, (server) => server.version()).then(answered, answered);
  }
  do {
    const before = new Map([...silent.values()].map((pid) => [pid, processes.ticksOf(pid)]));
    await clock.sleep(SAMPLE_MILLISECONDS);
    const areWorking = [...silent.values()].every((pid) => processes.ticksOf(pid) !== before.get(pid));
    if (silent.size > 0 && areWorking && !limit.passed) renewSlowness(member);
  } while (silent.size > 0);
}

/** Waits for the servers in place of the monitors that have not. */
export function awaitSlowServers(wake: () => void): Check {
  const [ask, bear] = [oneAtATime('ask the slow servers'), oneAtATime('tell whether the servers work')];
  let limit: Deadline | undefined;
  return {
    round({ member }) {
      if (measureSlowness(member) === undefined) {
        limit = undefined;
        return;
      }
      const own = (limit ??= member.clock.after(LONGEST_WORK_MILLISECONDS));
      bear(member, () => bearWork(member, own));
      ask(member, async () => {
        // A monitor may have been waiting for that instead.
        await whileLocked(member, member.deadline, () => Promise.resolve());
        const { state } = judgeHealth(await observeLocal(member));
        // A member that is not whole is left to run out of time.
        if (state !== 'master' && state !== 'backup') return;
        noteSilence(member, false);
        wake();
      });
    },
  };
}
