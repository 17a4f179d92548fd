import { findClaimWork } from '../../../lib/protocol/arbiter';
import type { Observed } from '../../../lib/protocol/observed';
import { messageOf } from '../../../lib/system/errors';
import { noteEvent } from '../history/events';
import type { Member } from '../member';

/** One step towards what the claims ask for. A write that loses to another is tried again at the next look. */
export async function enactClaims(member: Member): Promise<void> {
  const { store, deadline, log } = member;
  try {
    const { steering } = await store.read(deadline);
    const ruling = steering && findClaimWork(steering.board, store.node);
    if (!ruling) return;
    await store.enact(steering, ruling, deadline);
    const mover = ruling.verdicts.find(({ state }) => state === 'moving')?.claim;
    if (!mover || ruling.add.length === 0) return;
    noteEvent(member, {
      who: mover.by,
      what: 'hand-over',
      why: `claim ${mover.name} was not satisfied`,
      result: `begun, to ${ruling.target ?? ''}`,
    });
  } catch (error) {
    log.info(`the claims are left for the next look: ${messageOf(error)}`);
  }
}

/** Part of start and promote, since the watcher may get no turn before Pacemaker acts on it again. It never fails. */
export async function cancelFailedHandOver(
  { store, deadline, log }: Member,
  { failedHandOver = [] }: Observed,
): Promise<void> {
  if (failedHandOver.length === 0) return;
  await store
    .deleteConstraints(failedHandOver, deadline)
    .catch((error: unknown) => log.warn(`cannot call the hand-over off: ${messageOf(error)}`));
}
