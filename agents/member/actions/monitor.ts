import { explainDegraded, judgeHealth } from '../../lib/protocol/health';
import type { Local } from '../../lib/protocol/observed';
import { TimeoutError } from '../../lib/system/deadline';
import { messageOf } from '../../lib/system/errors';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { isCompanionFrozen } from './daemons/companion';
import { isServerRunning } from './daemons/servers';
import { hasEvents } from './history/events';
import { noteIncidents } from './history/incidents';
import { forDatabases, type Member, within } from './member';
import { observeLocal } from './observe/local';
import { noteSilence, wasSilent, limitAfterSilence } from './observe/silence';
import {
  isConclusive,
  PATIENCE_MILLISECONDS,
  review,
  type Observation,
  observeCluster,
} from './observe/cluster';
import { findChanged, publish } from './steps/publish';

/** Every notification waits for a running monitor, so a slow peer is left to the watcher. */
const QUICK_MILLISECONDS = 700;

/** About as long as the VIP takes to start, for which it leaves the processor alone. */
const VIP_MILLISECONDS = 150;

const CLUSTER_MILLISECONDS = 10_000;

/** Takes the lock until this process exits. */
async function examine(member: Member): Promise<Local> {
  const patient = limitAfterSilence(member);
  try {
    await member.processes.takeLock(patient.deadline);
    const local = await observeLocal(patient);
    if (await isCompanionFrozen(patient)) throw new TimeoutError(`${local.companion?.name ?? ''} is frozen`);
    noteSilence(member, false);
    return local;
  } catch (error) {
    if (error instanceof TimeoutError) noteSilence(member, true);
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
  const changed = reviewed && (await publish(member, reviewed.attributes, published));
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
  const reviewed = review(observation, local);
  const { published, hasClaimWork } = observation.cluster;
  if (hasClaimWork || published.shownDegraded || !isConclusive(observation)) return false;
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
  const member = within(patient, QUICK_MILLISECONDS);
  if (wasSilent(member) || (!afterHandOver && hasEvents(member))) return undefined;
  const time = member.clock.now();
  const observation = afterHandOver ? undefined : await observeCluster(member, QUICK_MILLISECONDS);
  if (observation) void noteIncidents(patient, observation, time);
  const [local, frozen] = await Promise.all([observeLocal(member), isCompanionFrozen(member)]);
  const { state } = judgeHealth(local);
  if (frozen || (state !== 'master' && state !== 'backup')) return undefined;
  if (observation && !isUneventful(observation, local)) return undefined;
  return state === 'master' ? Ocf.runningPromoted : Ocf.success;
}
