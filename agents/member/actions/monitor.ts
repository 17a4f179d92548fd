import { TimeoutError } from '../../lib/system/deadline';
import { messageOf } from '../../lib/system/errors';
import { callBackground } from '../../ocf/background';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { findDaemons } from '../../lib/system/daemons';
import { takeLock } from '../../lib/system/lock';
import { explainDegraded, judgeHealth } from '../../lib/protocol/health';
import type { Local } from '../../lib/protocol/observed';
import { isCompanionFrozen } from './companion';
import { QUICK_MILLISECONDS } from './quick-monitor';
import { hasEvents } from './history';
import { forDatabases, lockFile, type Member } from './member';
import { observeLocal } from './observe-local';
import { publish } from './publish';
import { review } from './review';
import { isServerRunning } from './server';
import { noteSilence, withPatienceLeft } from './silence';
import { isConclusive, PATIENCE_MILLISECONDS, type Survey, takeSurvey } from './survey';

const CLUSTER_MILLISECONDS = 10_000;

/** Takes the lock until this process exits. */
async function examine(member: Member): Promise<Local> {
  const patient = withPatienceLeft(member);
  try {
    await takeLock(lockFile(member), patient.deadline);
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
async function publishHealth(member: Member, survey: Survey, local: Local): Promise<OcfError | undefined> {
  const { invocation, store, deadline } = member;
  const { published, mustSteer } = survey.surroundings;
  const conclusive = invocation.isProbe || isConclusive(survey);
  const reviewed = conclusive ? review(survey, local) : undefined;
  const changed = reviewed && (await publish(member, reviewed.standing, published));
  // A probe changes nothing: the resource may be unmanaged.
  if (invocation.isProbe) return undefined;
  if (reviewed?.step.kind === 'resign') return new OcfError(Ocf.failedPromoted, reviewed.step.why);
  const hasWork = changed || mustSteer || reviewed?.step.kind !== 'rest' || hasEvents(member);
  await callBackground(member, hasWork ? 'wake' : 'ping');

  const report = reviewed?.standing.report ?? published.report;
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
  if (!running.includes(true) && findDaemons(invocation.resource).length === 0) return Ocf.notRunning;

  // Trouble with the CIB or a peer is not this member's failure, and restarting it would mend nothing.
  const briefly = (): Member => ({
    ...member,
    deadline: deadline.within(Math.min(CLUSTER_MILLISECONDS, deadline.left / 2)),
  });
  const shrug = (error: unknown): undefined => {
    log.warn(`cannot review this member: ${messageOf(error)}`);
    return undefined;
  };
  const survey = await takeSurvey(
    briefly(),
    invocation.isProbe ? PATIENCE_MILLISECONDS : QUICK_MILLISECONDS,
  ).catch(shrug);

  const local = await examine(member);
  const health = judgeHealth(local);
  if (health.state === 'stopped') return Ocf.notRunning;
  if (health.state === 'failed')
    throw new OcfError(health.wasMaster ? Ocf.failedPromoted : Ocf.genericError, health.why);
  const worse = survey && (await publishHealth(briefly(), survey, local).catch(shrug));
  if (worse) throw worse;
  return health.state === 'master' ? Ocf.runningPromoted : Ocf.success;
}
