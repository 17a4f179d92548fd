import { messageOf } from '../../../lib/system/errors';
import type { Member } from '../member';
import { type LastObservation, readLastObservation } from '../observe/cluster';

// What cannot wait for the next monitor. It takes no lock, and goes by the last observation, since the lock's holder
// and the CIB may both be stuck just then.

export const ROUND_MILLISECONDS = 200;
const RETRY_MILLISECONDS = 1000;

export interface Round {
  member: Member;
  observation: LastObservation;
}

export interface Check {
  /** Waits for no server, peer or tool. */
  round: (round: Round) => void | Promise<void>;
  close?: () => void;
}

/** Gives a function that starts slow work beside the rounds, unless the last has not ended or is still resting. */
export function oneAtATime(
  what: string,
  restMilliseconds = 0,
): (member: Member, work: () => Promise<unknown>) => void {
  let [busy, complaint] = [false, ''];
  return ({ log, clock }, work) => {
    if (busy) return;
    busy = true;
    const rest = (milliseconds: number): unknown => clock.sleep(milliseconds).then(() => (busy = false));
    work().then(
      () => rest(restMilliseconds),
      (error: unknown) => {
        if (complaint !== messageOf(error)) log.warn(`cannot ${what}: ${(complaint = messageOf(error))}`);
        rest(Math.max(restMilliseconds, RETRY_MILLISECONDS));
      },
    );
  };
}

/** Runs for as long as the watcher is in charge. */
export async function runChecks(
  member: () => Member,
  isInCharge: () => boolean,
  checks: Check[],
): Promise<void> {
  let complaint = '';
  const complain = (error: unknown): void => {
    if (complaint !== messageOf(error))
      member().log.warn(`cannot keep watch: ${(complaint = messageOf(error))}`);
  };
  async function walk(now: Member): Promise<void> {
    const round = { member: now, observation: readLastObservation(now) };
    await Promise.all(checks.map(async (check) => check.round(round)).map((done) => done.catch(complain)));
  }
  while (isInCharge()) {
    const now = member();
    await Promise.all([walk(now).catch(complain), now.clock.sleep(ROUND_MILLISECONDS)]);
  }
  for (const check of checks) check.close?.();
}
