import { setTimeout as sleep } from 'node:timers/promises';
import { Ocf } from '../../ocf/exit-codes';
import { explainDegraded, judgeHealth } from '../../lib/protocol/health';
import { isCompanionFrozen } from './companion';
import { hasEvents } from './history';
import type { Member } from './member';
import { observeLocal } from './observe-local';
import { findNews } from './publish';
import { review } from './review';
import { wasSilent } from './silence';
import { isConclusive, takeSurvey } from './survey';
import { witness } from './witness';

/** Every notification waits for a running monitor, so a slow peer is left to the watcher. */
export const QUICK_MILLISECONDS = 700;

/**
 * A monitor's result where it has nothing to mend or to publish, as nearly always; undefined otherwise, and the
 * launcher then runs the full one. It observes just as that does, but changes nothing of the member and so needs no lock.
 */
export async function quickMonitor(patient: Member): Promise<Ocf | undefined> {
  const member = { ...patient, deadline: patient.deadline.within(QUICK_MILLISECONDS) };
  if (wasSilent(member) || hasEvents(member)) return undefined;
  const time = Date.now();
  const survey = await takeSurvey(member, QUICK_MILLISECONDS);
  void witness(patient, survey, time);
  const [local, frozen] = await Promise.all([observeLocal(member), isCompanionFrozen(member)]);
  const reviewed = review(survey, local);
  const { published, mustSteer } = survey.surroundings;
  if (frozen || mustSteer || published.shownDegraded || !isConclusive(survey)) return undefined;
  if (reviewed?.step.kind !== 'rest' || explainDegraded(reviewed.standing.report)) return undefined;
  const news = findNews(reviewed.standing, published);
  if (news.report || news.score) return undefined;
  return judgeHealth(local).state === 'master' ? Ocf.runningPromoted : Ocf.success;
}

/** About as long as the VIP takes to start, for which it leaves the processor alone. */
const VIP_MILLISECONDS = 150;

/** The result of a monitor that comes right after this member's promote or demote, if it is whole. Its news can wait. */
export async function quickHealthCheck(patient: Member): Promise<Ocf | undefined> {
  await sleep(VIP_MILLISECONDS);
  const member = { ...patient, deadline: patient.deadline.within(QUICK_MILLISECONDS) };
  if (wasSilent(member)) return undefined;
  const [local, frozen] = await Promise.all([observeLocal(member), isCompanionFrozen(member)]);
  const { state } = judgeHealth(local);
  if (frozen || (state !== 'master' && state !== 'backup')) return undefined;
  return state === 'master' ? Ocf.runningPromoted : Ocf.success;
}
