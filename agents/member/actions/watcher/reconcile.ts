import { isDeepStrictEqual } from 'node:util';
import { isSameInstallation, readInstallation, readListener } from '../../../../schemas/installation';
import type { MemberReport } from '../../../../schemas/member-report';
import { judgeHealth } from '../../../lib/protocol/health';
import type { Observed } from '../../../lib/protocol/observed';
import { messageOf } from '../../../lib/system/errors';
import { hasMaster } from '../../rules/incidents';
import { reportFailedStep } from '../../rules/report';
import { wakeOnArrival } from '../daemons/clients';
import { restartOutdated } from '../daemons/servers';
import { flushEvents, hasFreshEvents } from '../history/events';
import { noteIncidents } from '../history/incidents';
import { type Member, whileLocked } from '../member';
import { observeLocal } from '../observe/local';
import {
  PATIENCE_MILLISECONDS,
  review,
  seemsMaster,
  type Observation,
  observeCluster,
} from '../observe/cluster';
import { enactClaims } from '../steps/claims';
import { raiseOwedFloor } from '../steps/owed-floor';
import { holdsBack, publish } from '../steps/publish';
import { takeStep } from '../steps/take-step';
import type { HandOver } from './hand-over';
import type { LostWriteSearch } from './lost-writes';

/** Keeps what is installed here, and where this member listens, where it can still be read while this node is offline. */
async function noteInstallation(
  { store, deadline, log, clock }: Member,
  report: MemberReport,
  { lastSeen }: Observed['published'],
): Promise<void> {
  const installation = readInstallation(report, new Date(clock.now()).toISOString());
  const listener = readListener(report);
  const same = lastSeen && isSameInstallation(lastSeen, installation) ? lastSeen : undefined;
  if (same && isDeepStrictEqual(same.listener, listener)) return;
  await store
    .writeLastSeen({ format: 1, ...(same ?? installation), listener }, deadline)
    .catch((error: unknown) => log.warn(`cannot record what is installed: ${messageOf(error)}`));
}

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
async function reconcileOnce(
  member: Member,
  observation: Observation,
  lostWrites: LostWriteSearch,
): Promise<Outcome> {
  const local = await observeLocal(member);
  if (!['master', 'backup'].includes(judgeHealth(local).state)) return 'ended';
  if (await restartOutdated(member, local)) return 'acted';
  const reviewed = review(observation, local);
  if (!reviewed || holdsBack(member, reviewed)) return 'waiting';
  const { observed, step, attributes } = reviewed;
  await publish(member, attributes, observed.published);
  await raiseOwedFloor(member, member.store).catch((error: unknown) =>
    member.log.warn(`cannot raise the floor yet: ${messageOf(error)}`),
  );
  lostWrites.resume(member, observed, step);
  try {
    await takeStep(member, observed, step);
  } catch (error) {
    await publish(member, reportFailedStep(attributes, `${step.kind} failed: ${messageOf(error)}`));
    throw error;
  }
  if (step.kind === 'copy') return 'copying';
  if (step.kind !== 'wait' && step.kind !== 'rest' && step.kind !== 'resign') return 'acted';

  await flushEvents(member, hasMaster(observed) && !observed.isMoving);
  if (step.kind === 'rest') await noteInstallation(member, attributes.report, observed.published);
  return step.kind === 'wait' ? 'waiting' : 'resting';
}

/** Corosync's defaults take 8 s to give a node up. */
const VERDICT_MILLISECONDS = 10_000;

const isMasterSilent = ({ cluster }: Observation): boolean =>
  cluster.peers.some(
    ({ report, answer }) => report?.role === 'master' && answer?.kind === 'unreachable' && answer.silent,
  );

export interface Turn {
  /** Something has happened, so the caller begins anew. */
  interrupt: AbortSignal;
  isInCharge: () => boolean;
  afterLook: () => void;
  lostWrites: LostWriteSearch;
  handOver: HandOver;
}

async function reconcileUntilIdle(
  member: Member,
  { interrupt, isInCharge, afterLook, lostWrites, handOver }: Turn,
): Promise<void> {
  const end = member.clock.after(LONGEST_MILLISECONDS);
  const verdict = member.clock.after(VERDICT_MILLISECONDS);
  let linger = member.clock.after(LINGER_MILLISECONDS);
  let pause = PAUSE_MILLISECONDS.shortest;
  let copies = 0;
  while (isInCharge() && !interrupt.aborted && !end.passed && copies <= MOST_COPIES) {
    const time = member.clock.now();
    const wasFresh = hasFreshEvents(member);
    const observation = await observeCluster(member, PATIENCE_MILLISECONDS);
    // Not under the lock, which one action after another may hold just when a hand-over has gone wrong.
    if (handOver.isUnderWay) return;
    if (observation.cluster.hasClaimWork) await enactClaims(member);
    const outcome = await whileLocked(member, member.deadline, async () =>
      isInCharge() && !handOver.isUnderWay ? reconcileOnce(member, observation, lostWrites) : 'ended',
    );
    afterLook();
    await noteIncidents(member, observation, time);
    // No monitor may come to write them: the next master's is cancelled while its promote waits for fencing.
    const holdsEvents = wasFresh || hasFreshEvents(member);
    // For the same reason, only this can see a silent master's node lost before it is fenced.
    if (outcome !== 'resting' || (isMasterSilent(observation) && !verdict.passed))
      linger = member.clock.after(LINGER_MILLISECONDS);
    if (outcome === 'ended' || (linger.passed && !holdsEvents)) return;
    if (outcome === 'copying') copies++;
    const acted = outcome === 'acted' || outcome === 'copying';
    pause = acted ? PAUSE_MILLISECONDS.shortest : Math.min(pause * 2, PAUSE_MILLISECONDS.longest);
    // Also lets an action that is waiting for the lock have it.
    await member.clock.sleep(acted ? 10 : pause, interrupt).catch(() => undefined);
  }
}

/**
 * Brings the member to rest, in the watcher: neither a full copy nor a slow peer holds up a transition
 * (rule 8), and no file is replaced inside a monitor, which Pacemaker may kill at any moment.
 */
export async function reconcile(member: Member, turn: Turn): Promise<void> {
  let over = false;
  // Clients wait for the VIP, which a write to the CIB, or a copy from the new master, would hold up.
  const hasWaited = await turn.handOver.awaitEnd();
  if (await seemsMaster(member))
    await Promise.race([
      wakeOnArrival(member, () => over),
      member.clock.sleep(hasWaited ? 0 : VIP_MILLISECONDS.master),
    ]);
  else if (!hasWaited) await member.clock.sleep(VIP_MILLISECONDS.backup);
  await reconcileUntilIdle(member, turn).finally(() => (over = true));
}
