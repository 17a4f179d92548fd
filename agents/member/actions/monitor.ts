import { explainDegraded, judgeHealth } from '../../lib/protocol/health';
import type { Local } from '../../lib/protocol/observed';
import { TimeoutError } from '../../lib/system/deadline';
import { messageOf } from '../../lib/system/errors';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { isCompanionFrozen, isCompanionRunning } from './daemons/companion';
import { isServerRunning } from './daemons/servers';
import { hasEvents } from './history/events';
import { noteIncidents } from './history/incidents';
import { forDatabases, type Member, within } from './member';
import { observeLocal } from './observe/local';
import {
  limitAfterSilence,
  mayPutOff,
  measurePatience,
  measureSlowness,
  noteSilence,
  noteSlowness,
  wasSilent,
} from './observe/silence';
import {
  isConclusive,
  PATIENCE_MILLISECONDS,
  review,
  type Observation,
  observeCluster,
} from './observe/cluster';
import { findChanged, holdsBack, publish } from './steps/publish';

/** Every notification waits for a running monitor, so a slow peer is left to the watcher. */
const QUICK_MILLISECONDS = 700;

/** About as long as the VIP takes to start, for which it leaves the processor alone. */
const VIP_MILLISECONDS = 150;

const CLUSTER_MILLISECONDS = 10_000;

function hasEveryDaemon(member: Member): boolean {
  const { spec, processes, invocation } = member;
  return (
    spec.databases.every(({ key, pidfile }) => processes.find(key, pidfile) !== undefined) &&
    (!spec.companion || isCompanionRunning(member, spec.companion) === invocation.expectsPromoted)
  );
}

const mayBear = (member: Member): boolean => mayPutOff(member) && hasEveryDaemon(member);

/** Answers as Pacemaker expects, and leaves it to the watcher to wait for the servers. */
async function bearSlowness(member: Member): Promise<Ocf> {
  noteSlowness(member);
  await member.processes.callWatcher('ping', member.deadline);
  return member.invocation.expectsPromoted ? Ocf.runningPromoted : Ocf.success;
}

/** Takes the lock until this process exits. Gives undefined if the member is slow, and can be borne. */
async function examine(member: Member): Promise<Local | undefined> {
  const patient = within(limitAfterSilence(member), measurePatience(member));
  const hasty = mayBear(member) ? within(member, QUICK_MILLISECONDS) : undefined;
  let local: Local | undefined;
  try {
    await member.processes.takeLock((hasty ?? patient).deadline);
    local = await observeLocal(hasty ?? patient);
    if (await isCompanionFrozen(patient)) throw new TimeoutError(`${local.companion?.name ?? ''} is frozen`);
    noteSilence(member, false);
    return local;
  } catch (error) {
    if (!(error instanceof TimeoutError)) throw error;
    if (hasty && !local) return undefined;
    noteSilence(member, true);
    throw error;
  }
}

/** Publishes what was seen, and gives the result if that is worse than plain health. */
async function publishHealth(
  member: Member,
  observation: Observation,
  local: Local,
): Promise<OcfError | undefined> {
  const { invocation, store, deadline } = member;
  const { published, hasClaimWork } = observation.cluster;
  const conclusive = invocation.isProbe || isConclusive(observation);
  const reviewed = conclusive ? review(observation, local) : undefined;
  const isHeld = reviewed && !invocation.isProbe && holdsBack(member, reviewed);
  const changed = reviewed && (isHeld || (await publish(member, reviewed.attributes, published)));
  // A probe changes nothing: the resource may be unmanaged.
  if (invocation.isProbe) return undefined;
  if (reviewed?.step.kind === 'resign') return new OcfError(Ocf.failedPromoted, reviewed.step.why);
  const hasWork = changed || hasClaimWork || reviewed?.step.kind !== 'rest' || hasEvents(member);
  await member.processes.callWatcher(hasWork ? 'wake' : 'ping', member.deadline);

  const report = reviewed?.attributes.report ?? published.report;
  const mayDegrade = invocation.knowsDegraded && judgeHealth(local).state === 'backup';
  const degraded = mayDegrade && report ? explainDegraded(report) : undefined;
  if (degraded !== undefined) return new OcfError(Ocf.degraded, degraded);
  if (published.shownDegraded) await store.clearDegraded(deadline);
  return undefined;
}

export async function monitor(member: Member): Promise<Ocf> {
  const { invocation, deadline, log } = member;
  if (measureSlowness(member) !== undefined && mayBear(member)) return bearSlowness(member);
  // A probe where nothing runs must work without the lock, and so on a full or read-only disk.
  const running = await forDatabases(member, 'all', (database) => isServerRunning(member, database));
  if (!running.includes(true) && member.processes.list().length === 0) return Ocf.notRunning;

  // Trouble with the CIB or a peer is not this member's failure, and restarting it would mend nothing.
  const briefly = (): Member => ({
    ...member,
    deadline: deadline.within(Math.min(CLUSTER_MILLISECONDS, deadline.left / 2)),
  });
  const warn = (error: unknown): undefined => {
    log.warn(`cannot review this member: ${messageOf(error)}`);
    return undefined;
  };
  const observation = await observeCluster(
    briefly(),
    invocation.isProbe ? PATIENCE_MILLISECONDS : QUICK_MILLISECONDS,
  ).catch(warn);

  const local = await examine(member);
  if (!local) return bearSlowness(member);
  const health = judgeHealth(local);
  if (health.state === 'stopped') return Ocf.notRunning;
  if (health.state === 'failed')
    throw new OcfError(health.wasMaster ? Ocf.failedPromoted : Ocf.genericError, health.why);
  const worse = observation && (await publishHealth(briefly(), observation, local).catch(warn));
  if (worse) throw worse;
  return health.state === 'master' ? Ocf.runningPromoted : Ocf.success;
}

/** Whether a monitor would have nothing to mend, to publish or to complain of. */
function isUneventful(observation: Observation, local: Local): boolean {
  const { published, hasClaimWork } = observation.cluster;
  if (hasClaimWork || published.shownDegraded) return false;
  // It leaves a slow peer to the watcher.
  if (!isConclusive(observation)) return published.report !== undefined && !explainDegraded(published.report);
  const reviewed = review(observation, local);
  if (reviewed?.step.kind !== 'rest' || explainDegraded(reviewed.attributes.report)) return false;
  const news = findChanged(reviewed.attributes, published);
  return !news.report && !news.score;
}

/**
 * A monitor's result where it is uneventful, as nearly always; undefined otherwise, and the launcher then runs `monitor`.
 * It observes just as that does, but changes nothing of the member and so needs no lock. Right after this member's
 * promote or demote it asks only whether the member is whole, since its news can wait.
 */
export async function monitorInWatcher(patient: Member, afterHandOver: boolean): Promise<Ocf | undefined> {
  if (afterHandOver) await patient.clock.sleep(VIP_MILLISECONDS);
  if (wasSilent(patient) || measureSlowness(patient) !== undefined) return undefined;
  if (!afterHandOver && hasEvents(patient)) return undefined;
  const time = patient.clock.now();
  const observation = afterHandOver
    ? undefined
    : await observeCluster(within(patient, QUICK_MILLISECONDS), QUICK_MILLISECONDS);
  if (observation) void noteIncidents(patient, observation, time);
  const member = within(patient, QUICK_MILLISECONDS);
  const observing = observeLocal(member).catch((error: unknown) => {
    if (error instanceof TimeoutError) noteSlowness(member);
    throw error;
  });
  const [local, frozen] = await Promise.all([observing, isCompanionFrozen(member)]);
  const { state } = judgeHealth(local);
  if (frozen || (state !== 'master' && state !== 'backup')) return undefined;
  if (observation && !isUneventful(observation, local)) return undefined;
  if (observation && !isConclusive(observation)) await member.processes.callWatcher('wake', patient.deadline);
  return state === 'master' ? Ocf.runningPromoted : Ocf.success;
}
