import { setTimeout as sleep } from 'node:timers/promises';
import { Deadline } from '../../lib/system/deadline';
import { messageOf } from '../../lib/system/errors';

import { withLock } from '../../lib/system/lock';
import { judgeHealth } from '../../lib/protocol/health';
import { hasMaster } from '../rules/incidents';
import { reportFailedStep } from '../rules/report';
import { flushEvents, hasFreshEvents } from './history';
import { pursueInquiry } from './inquiry';
import { noteInstallation } from './last-seen';
import { lockFile, type Member } from './member';
import { observeLocal } from './observe-local';
import { publish } from './publish';
import { review } from './review';
import { restartOutdated } from './server';
import { steer } from './steer';
import { PATIENCE_MILLISECONDS, seemsMaster, type Survey, takeSurvey } from './survey';
import { takeStep } from './take-step';
import { wakeOnArrival } from './vip';
import { witness } from './witness';

/** Other members' reports arrive a moment after the event that woke this one, so it looks again for a while. */
const LINGER_MILLISECONDS = 2500;
/** After this, the next monitor starts the work again if any is left. */
const LONGEST_MILLISECONDS = 120_000;
const PAUSE_MILLISECONDS = { shortest: 50, longest: 1000 };

/** How long the VIP's start is left alone. A backup cannot see it end. */
const VIP_MILLISECONDS = { master: 500, backup: 200 };

/** A copy that keeps failing stalls the master each time, so further tries wait for the next monitor. */
const MOST_COPIES = 2;

type Outcome = 'copying' | 'acted' | 'waiting' | 'resting' | 'ended';

/** Observes, tells the cluster, and takes one step. The caller holds the lock. */
async function settleOnce(member: Member, survey: Survey): Promise<Outcome> {
  const local = await observeLocal(member);
  if (!['master', 'backup'].includes(judgeHealth(local).state)) return 'ended';
  if (await restartOutdated(member, local)) return 'acted';
  const reviewed = review(survey, local);
  if (!reviewed) return 'waiting';
  const { observed, step, standing } = reviewed;
  await publish(member, standing, observed.published);
  pursueInquiry(member, observed, step);
  try {
    await takeStep(member, observed, step);
  } catch (error) {
    await publish(member, reportFailedStep(standing, `${step.kind} failed: ${messageOf(error)}`));
    throw error;
  }
  if (step.kind === 'copy') return 'copying';
  if (step.kind !== 'wait' && step.kind !== 'rest' && step.kind !== 'resign') return 'acted';

  await flushEvents(member, hasMaster(observed));
  if (step.kind === 'rest') await noteInstallation(member, standing.report, observed.published);
  return step.kind === 'wait' ? 'waiting' : 'resting';
}

export interface Turn {
  /** Something has happened, so the caller begins anew. */
  interrupt: AbortSignal;
  isInCharge: () => boolean;
  afterLook: () => void;
}

async function lookUntilAtRest(member: Member, { interrupt, isInCharge, afterLook }: Turn): Promise<void> {
  const end = Deadline.after(LONGEST_MILLISECONDS);
  let linger = Deadline.after(LINGER_MILLISECONDS);
  let pause = PAUSE_MILLISECONDS.shortest;
  let copies = 0;
  while (isInCharge() && !interrupt.aborted && !end.passed && copies <= MOST_COPIES) {
    const time = Date.now();
    const wasFresh = hasFreshEvents(member);
    const survey = await takeSurvey(member, PATIENCE_MILLISECONDS);
    // Not under the lock, which one action after another may hold just when a hand-over has gone wrong.
    if (survey.surroundings.mustSteer) await steer(member);
    const outcome = await withLock(lockFile(member), member.deadline, async () =>
      isInCharge() ? settleOnce(member, survey) : 'ended',
    );
    afterLook();
    await witness(member, survey, time);
    // No monitor may come to write them: the next master's is cancelled while its promote waits for fencing.
    const holdsEvents = wasFresh || hasFreshEvents(member);
    if (outcome === 'ended' || (outcome === 'resting' && linger.passed && !holdsEvents)) return;
    if (outcome !== 'resting') linger = Deadline.after(LINGER_MILLISECONDS);
    if (outcome === 'copying') copies++;
    const acted = outcome === 'acted' || outcome === 'copying';
    pause = acted ? PAUSE_MILLISECONDS.shortest : Math.min(pause * 2, PAUSE_MILLISECONDS.longest);
    // Also lets an action that is waiting for the lock have it.
    await sleep(acted ? 10 : pause, undefined, { signal: interrupt }).catch(() => undefined);
  }
}

/**
 * Brings the member to rest, in the watcher: neither a full copy nor a slow peer holds up a transition
 * (rule 8), and no file is replaced inside a monitor, which Pacemaker may kill at any moment.
 */
export async function settle(member: Member, turn: Turn): Promise<void> {
  let over = false;
  // Clients wait for the VIP, which a write to the CIB, or a copy from the new master, would hold up.
  if (await seemsMaster(member))
    await Promise.race([wakeOnArrival(member, () => over), sleep(VIP_MILLISECONDS.master)]);
  else await sleep(VIP_MILLISECONDS.backup);
  await lookUntilAtRest(member, turn).finally(() => (over = true));
}
