import { expect, test } from 'vitest';
import { parseCib } from '../../../../../agents/lib/cib/cib';
import { mergeHistories } from '../../../../../orchestrator/backends/pacemaker/history/read';
import { buildCib } from '../../../cib-file';

const history = (node, ...days: number[]) => ({
  format: 1,
  events: days.map((day) => ({
    time: `2026-01-0${day}`,
    node,
    who: '',
    what: `${day}`,
    why: '',
    result: '',
  })),
});

test("the writers' events are merged by time, without another resource's or an unreadable one's", () => {
  const { text } = buildCib({
    records: {
      'baton-history-ovn.n1': history('n1', 1, 4),
      'baton-history-ovn.n2.example': history('n2.example', 3),
      'baton-history-ovn.n3': { format: 2 },
      'baton-history-ovn.2.n1': history('n1', 5),
      'baton-commands-ovn': history('n3', 2),
    },
  });
  const { events, unreadable } = mergeHistories(parseCib(text), 'ovn');
  expect(events.map(({ what }) => what)).toEqual(['1', '2', '3', '4']);
  expect(unreadable).toEqual(['baton-history-ovn.n3']);
});
