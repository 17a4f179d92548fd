import { judgeHealth } from '../../../lib/protocol/health';
import { whileLocked } from '../member';
import { observeLocal } from '../observe/local';
import { measureSlowness, noteSilence } from '../observe/silence';
import { type Check, oneAtATime } from './checks';

/** Waits for the servers in place of the monitors that have not. */
export function awaitSlowServers(wake: () => void): Check {
  const ask = oneAtATime('ask the slow servers');
  return {
    round({ member }) {
      if (measureSlowness(member) === undefined) return;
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
