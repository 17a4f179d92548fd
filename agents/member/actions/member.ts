import type { DatabaseSpec, MemberSpec } from '../../lib/protocol/spec';
import { type Deadline, TimeoutError } from '../../lib/system/deadline';
import { settleAll } from '../../lib/system/settle';
import type { ActionContext } from '../../ocf/agent';
import type { MemberPorts } from '../ports/ports';

/** What every action on one member works with. */
export interface Member extends Readonly<ActionContext>, MemberPorts {
  readonly spec: MemberSpec;
}

export type FileHost = Pick<MemberPorts, 'clock' | 'files'>;

/** What is there even if the parameters are invalid, or the cluster does not answer. */
export type Host = Readonly<ActionContext> & FileHost & Pick<MemberPorts, 'processes'>;

/** The member with no more than `milliseconds` left. */
export const within = (member: Member, milliseconds: number): Member => ({
  ...member,
  deadline: member.deadline.within(milliseconds),
});

/** Acts on several databases at once. It fails only when all have ended, so nothing outlives the lock. */
export async function forDatabases<T>(
  { spec }: Member,
  keys: string[] | 'all',
  act: (database: DatabaseSpec) => Promise<T>,
): Promise<T[]> {
  const chosen = spec.databases.filter(({ key }) => keys === 'all' || keys.includes(key));
  // If one throws at once, the failures of those before it must still be caught.
  return settleAll(chosen.map(async (database) => await act(database)));
}

export async function whileLocked<T>(
  { processes }: Host,
  deadline: Deadline,
  work: () => Promise<T>,
): Promise<T> {
  const release = await processes.takeLock(deadline);
  try {
    return await work();
  } finally {
    release();
  }
}

const COURTESY_MILLISECONDS = 3000;

/**
 * Takes the lock until this process exits, from the watcher if need be: that may be waiting
 * for a frozen server, and demote and stop must not.
 */
export async function seizeLock(host: Host, deadline: Deadline): Promise<void> {
  try {
    await host.processes.takeLock(deadline.within(Math.min(COURTESY_MILLISECONDS, deadline.left / 2)));
  } catch (error) {
    if (!(error instanceof TimeoutError)) throw error;
    await host.processes.killWatcher(host.deadline);
    await host.processes.takeLock(deadline);
  }
}
