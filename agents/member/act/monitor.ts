import { messageOf } from '../../errors';
import { startBackground } from '../../ocf/background';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { findDaemons } from '../../process/daemons';
import { withLock } from '../../process/lock';
import { judgeHealth } from '../decide/health';
import type { Local } from '../decide/observed';
import { forDatabases, lockFile, type Member } from './member';
import { observeLocal } from './observe-local';
import { publish } from './publish';
import { review } from './review';
import { isServerRunning } from './server';

const REVIEW_MILLISECONDS = 15_000;

/** A probe only tells the cluster what it found: the resource may be unmanaged. */
async function tend(member: Member, local: Local): Promise<void> {
  const reviewed = await review(member, local);
  if (!reviewed) return;
  const changed = await publish(member, reviewed.standing, reviewed.observed.published);
  if (!member.invocation.isProbe && (changed || reviewed.step.kind !== 'rest')) startBackground(member);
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
    await tend({ ...member, deadline: member.deadline.within(REVIEW_MILLISECONDS) }, local).catch(
      (error: unknown) => member.log.warn(`cannot review this member: ${messageOf(error)}`),
    );
    return health.state === 'master' ? Ocf.runningPromoted : Ocf.success;
  });
}
