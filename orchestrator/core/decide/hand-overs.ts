import type { HistoryEvent } from '../../../schemas/history';
import type { HandOver } from '../../../schemas/pause';
import { parseTime } from '../../../schemas/time';

/** Undefined unless the event is a promotion that succeeded. */
export function readTerm({ what, result }: HistoryEvent): number | undefined {
  const term = /^master in term (\d+)$/.exec(result)?.[1];
  return what === 'promotion' && term !== undefined ? Number(term) : undefined;
}

/** Those whose time the history tells, oldest first. After a crash it gives only a bound, and 0.1.0 gives nothing. */
export function listHandOvers(events: HistoryEvent[]): HandOver[] {
  return events.flatMap(({ node, what, why, result }, at) => {
    if (what !== 'no-master' || why !== 'the master was demoted') return [];
    const [, from = '', until = ''] = /from (\S+) to (\S+),/.exec(result) ?? [];
    const noMasterMilliseconds = parseTime(until) - parseTime(from);
    const later = events.slice(at).filter((each) => each.node === node);
    const term = later.map(readTerm).find((each) => each !== undefined);
    // A member that follows itself was stopped and started. No time at all is two clocks that differ.
    const earlier = events.slice(0, at).findLast((each) => readTerm(each) !== undefined);
    if (term === undefined || earlier?.node === node || !(noMasterMilliseconds > 0)) return [];
    const converted = later.some((each) => each.what === 'schema' && each.time <= until);
    return [{ to: node, term, converted, noMasterMilliseconds }];
  });
}
