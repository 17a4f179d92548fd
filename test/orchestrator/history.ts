import { describeNoMaster } from '../../agents/member/rules/incidents';
import type { HistoryEvent } from '../../schemas/history';
import { formatTime } from '../../schemas/time';

export const buildEvent = (node: string, time: number, what: string, result: string): HistoryEvent => ({
  time: formatTime(time),
  node,
  who: 'pacemaker',
  what,
  why: '',
  result,
});

/** What promote records, in the agent's own words. `since` is when the last master was demoted, or last heard. */
export function buildPromotion(node: string, term: number, since: number, now: number, crashed = false) {
  const floor = { positions: { nb: {} }, demoted: crashed ? undefined : since };
  const vacancy = { node, ...describeNoMaster({ floor } as never, since, now) } as HistoryEvent;
  return [vacancy, buildEvent(node, now, 'promotion', `master in term ${term}`)];
}
