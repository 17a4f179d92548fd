import type { Problem } from '../../../schemas/member-report';
import type { Rehearsal } from '../../../schemas/rehearsal';
import type { UpdateSettings } from '../../../schemas/update-record';
import { formatRehearsal } from '../../snapshots/rehearsal/format';
import type { Journal } from './journal';

/** Shows a rehearsal, and gives what forbids going on, if anything. A move forwards drops only what OVN has retired. */
export function weighRehearsal(
  { journal, settings }: { journal: Journal; settings: UpdateSettings },
  rehearsal: Rehearsal,
  backwards: boolean,
): Problem | undefined {
  journal.show('rehearsal', ['', ...formatRehearsal(rehearsal), ''], { rehearsal });
  const [problem] = rehearsal.problems;
  if (problem) return problem;
  if (!backwards || !rehearsal.losesData || settings.acceptDataLoss) return undefined;
  const lost = rehearsal.databases.flatMap(({ key, dropped }) =>
    dropped.map(({ table, column }) => `${key} ${table}${column === null ? '' : `.${column}`}`),
  );
  return {
    code: 'loss-not-accepted',
    why: `converting back would drop ${lost.join(', ')}; --accept-data-loss accepts that`,
  };
}
