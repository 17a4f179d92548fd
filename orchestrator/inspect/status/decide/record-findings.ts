import { type HistoryEvent, RECORDS_RESTORED } from '../../../../schemas/history';
import type { Finding } from '../../../../schemas/status';

const NOTED_MILLISECONDS = 24 * 3_600_000;
/** A second node adds what only it had seen. */
const MOST_NOTED = 3;

/** `events` are the history, oldest first, and `readTime` gives milliseconds since 1970 for ISO 8601. */
export function findRecordNotes(
  events: HistoryEvent[],
  now: number,
  readTime: (time: string) => number,
): Finding[] {
  return events
    .filter(({ what, time }) => what === RECORDS_RESTORED && now - readTime(time) < NOTED_MILLISECONDS)
    .slice(-MOST_NOTED)
    .map(({ node, time, why, result }) => ({
      code: RECORDS_RESTORED,
      node,
      why: `at ${time} ${why}; ${result}`,
      mend: null,
    }));
}
