import type { MemberReport } from '../../../schemas/member-report';
import type { Local } from './observed';

type Health =
  { state: 'stopped' | 'backup' | 'master' } | { state: 'failed'; wasMaster: boolean; why: string };

const TITLES: Record<string, string> = { nb: 'Northbound', sb: 'Southbound' };

const describeDeaths = (keys: string[]): string =>
  `the ${keys.map((key) => TITLES[key] ?? key).join(' and ')} server${keys.length > 1 ? 's' : ''} died`;

export const ALL_DIED = 'every database server died';

/** What monitor tells Pacemaker. Half dead is failed, never stopped. An active member counts as a backup. */
export function judgeHealth({ databases, down, companion }: Local): Health {
  if (databases.length === 0 && !companion?.running) return { state: 'stopped' };
  const wasMaster = companion?.running === true || databases.some(({ note }) => note);
  const failed = (why: string): Health => ({ state: 'failed', wasMaster, why });

  if (down.length > 0) return failed(describeDeaths(down));
  if (!wasMaster) return { state: 'backup' };
  if (databases.some(({ note }) => !note || note.record.at.sealed))
    return failed('a promote or demote was cut short');
  const readOnly = databases.find(({ writable }) => !writable);
  if (readOnly) return failed(`the master's ${readOnly.key} database is read-only`);
  if (companion && !companion.running) return failed(`${companion.name} died`);
  return { state: 'master' };
}

/**
 * Why a backup should show as degraded in `pcs status`. Never for a member that may change role soon:
 * after a new DC is elected, Pacemaker 2.1.5 loses the cancellation of a degraded monitor, and holds up
 * the promote or demote behind it for more than a minute.
 */
export function explainDegraded({ sync, unfit, problems }: MemberReport): string | undefined {
  return sync === 'detached' && unfit ? `detached: ${(problems[0] ?? unfit).why}` : undefined;
}
