import { expect, test } from 'vitest';
import { listHandOvers } from '../../../../orchestrator/core/decide/hand-overs';
import { buildEvent, buildPromotion } from '../../history';

test('a hand-over has its time, the term that it led to, and whether it converted', () => {
  const [vacancy, promotion] = buildPromotion('n1', 4, 5000, 27_000);
  const events = [
    ...buildPromotion('n2', 2, 1000, 1432),
    vacancy!,
    buildEvent('n3', 6000, 'promotion', 'failed: no time'),
    buildEvent('n1', 26_000, 'schema', 'converted'),
    promotion!,
    buildEvent('n2', 90_000, 'schema', 'converted'),
  ];
  expect(listHandOvers(events)).toEqual([
    { to: 'n2', term: 2, converted: false, noMasterMilliseconds: 432 },
    { to: 'n1', term: 4, converted: true, noMasterMilliseconds: 22_000 },
  ]);
});

test.each([
  ['a crash', buildPromotion('n2', 2, 1000, 9000, true)],
  ['clocks that differ by more than it took', buildPromotion('n2', 2, 2000, 1500)],
  ['a stop and a start', buildPromotion('n1', 2, 1000, 9000)],
  ['a promotion by 0.1.0', [buildEvent('n2', 1000, 'promotion', 'master in term 2')]],
])('%s gives no time', (_, events) => {
  expect(listHandOvers([buildEvent('n1', 0, 'promotion', 'master in term 1'), ...events])).toEqual([]);
});
