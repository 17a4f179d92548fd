import { isSameInstallation, readInstallation } from '../../../schemas/installation';
import type { MemberReport } from '../../../schemas/member-report';
import { messageOf } from '../../errors';
import type { Observed } from '../decide/observed';
import type { Member } from './member';

/** Keeps what is installed here where it can still be read while this node is offline. */
export async function noteInstallation(
  { store, deadline, log }: Member,
  report: MemberReport,
  { lastSeen }: Observed['published'],
): Promise<void> {
  const installation = readInstallation(report, new Date().toISOString());
  if (lastSeen && isSameInstallation(lastSeen, installation)) return;
  await store
    .writeLastSeen({ format: 1, ...installation }, deadline)
    .catch((error: unknown) => log.warn(`cannot record what is installed: ${messageOf(error)}`));
}
