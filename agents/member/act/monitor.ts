import { messageOf } from '../../errors';
import { startBackground } from '../../ocf/background';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { findDaemons } from '../../process/daemons';
import { withLock } from '../../process/lock';
import { explainDegraded, judgeHealth } from '../decide/health';
import type { Local } from '../decide/observed';
import { isCompanionFrozen } from './companion';
import { hasEvents } from './history';
import { forDatabases, lockFile, type Member } from './member';
import { observeLocal } from './observe-local';
import { publish } from './publish';
import { review, type Review } from './review';
import { isServerRunning } from './server';

const REVIEW_MILLISECONDS = 15_000;

/** A probe only tells the cluster what it found: the resource may be unmanaged. */
async function tend(member: Member, local: Local): Promise<Review | undefined> {
  const reviewed = await review(member, local);
  if (!reviewed) return undefined;
  const { observed, step, standing } = reviewed;
  const changed = await publish(member, standing, observed.published);
  if (member.invocation.isProbe) return undefined;
  if (changed || step.kind !== 'rest' || hasEvents(member)) startBackground(member);
  if (observed.published.shownDegraded && explainDegraded(standing.report) === undefined) {
    await member.store.clearDegraded(member.deadline);
  }
  return reviewed;
}

export async function monitor(member: Member): Promise<Ocf> {
  // A probe where nothing runs must work without the lock, and so on a full or read-only disk.
  const running = await forDatabases(member, 'all', (database) => isServerRunning(member, database));
  if (!running.includes(true) && findDaemons(member.invocation.resource).length === 0) return Ocf.notRunning;

  return withLock(lockFile(member), member.deadline, async () => {
    const local = await observeLocal(member);
    const health = judgeHealth(local);
    if (health.state === 'stopped') return Ocf.notRunning;
    if (health.state === 'failed')
      throw new OcfError(health.wasMaster ? Ocf.failedPromoted : Ocf.genericError, health.why);
    // Trouble with the CIB or a peer is not this member's failure, and restarting it would mend nothing.
    const reviewed = await tend(
      { ...member, deadline: member.deadline.within(REVIEW_MILLISECONDS) },
      local,
    ).catch((error: unknown) => {
      member.log.warn(`cannot review this member: ${messageOf(error)}`);
      return undefined;
    });
    if (reviewed?.step.kind === 'resign') throw new OcfError(Ocf.failedPromoted, reviewed.step.why);
    const isMaster = health.state === 'master';
    if (isMaster && (await isCompanionFrozen(member))) {
      throw new OcfError(Ocf.failedPromoted, `${local.companion?.name ?? ''} is frozen`);
    }
    const degraded =
      reviewed && member.invocation.knowsDegraded ? explainDegraded(reviewed.standing.report) : undefined;
    if (degraded !== undefined) throw new OcfError(Ocf.degraded, degraded);
    return isMaster ? Ocf.runningPromoted : Ocf.success;
  });
}
