import { isDeepStrictEqual } from 'node:util';
import { isSameInstallation, readInstallation, readListener } from '../../../schemas/installation';
import type { MemberReport } from '../../../schemas/member-report';
import { messageOf } from '../../lib/system/errors';
import type { Observed } from '../../lib/protocol/observed';
import type { Member } from './member';

/** Keeps what is installed here, and where this member listens, where it can still be read while this node is offline. */
export async function noteInstallation(
  { store, deadline, log }: Member,
  report: MemberReport,
  { lastSeen }: Observed['published'],
): Promise<void> {
  const installation = readInstallation(report, new Date().toISOString());
  const listener = readListener(report);
  const same = lastSeen && isSameInstallation(lastSeen, installation) ? lastSeen : undefined;
  if (same && isDeepStrictEqual(same.listener, listener)) return;
  await store
    .writeLastSeen({ format: 1, ...(same ?? installation), listener }, deadline)
    .catch((error: unknown) => log.warn(`cannot record what is installed: ${messageOf(error)}`));
}
