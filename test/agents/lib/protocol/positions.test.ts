import fc from 'fast-check';
import { expect, test } from 'vitest';
import { holdsAllOf, isAhead, reaches } from '../../../../agents/lib/protocol/positions';
import { advanceStep, openTerm } from '../../../../agents/member/rules/promotion';
import { at, backup, EMPTY, placed } from '../../member/rules/build';

test('positions are ordered by term, then step, within one history', () => {
  expect(isAhead(at('2.0'), at('1.9s'))).toBe(true);
  expect(isAhead(at('1.2'), at('1.1'))).toBe(true);
  expect([reaches(at('1.1'), at('1.1')), isAhead(at('1.1'), at('1.1'))]).toEqual([true, false]);
  expect(reaches(at('9.0', 'other'), at('1.0'))).toBe(false);
  expect(reaches({ ...at('2.5'), tag: 'rival' }, at('2.0'))).toBe(false);
  expect(reaches(undefined, at('1.0'))).toBe(false);
});

test.for([
  ['an earlier step', placed('1.2'), placed('1.1'), false, true],
  ['the seal that it forked from', placed('2.0', { forks: ['1.3s'] }), placed('1.3s'), false, true],
  ['the step at which the master crashed', placed('2.0', { forks: ['1.3'] }), placed('1.3'), true, false],
  ['a step beyond the fork', placed('2.0', { forks: ['1.3'] }), placed('1.4s'), true, false],
  ["the serving master's own step", placed('1.1'), placed('1.1'), true, true],
  ["another backup's step", placed('1.1'), placed('1.1'), false, false],
  ['another history', placed('2.0'), placed('1.0', { history: 'x' }), true, false],
  ['a file without a position', placed('2.0'), { kind: 'unplaced', hasContent: false }, true, false],
  ['an empty file', placed('2.0'), EMPTY, false, true],
] as const)('whether a copy holds all of %s', ([, copy, old, fromMaster, expected]) => {
  expect(holdsAllOf(copy, old, fromMaster)).toBe(expected);
});

test('a copy is only ever said to hold all of another if it has every one of its writes', () => {
  const event = fc.record({
    kind: fc.constantFrom('write', 'write', 'step', 'seal', 'promote'),
    pick: fc.nat(),
  });
  let proven = 0;
  fc.assert(
    fc.property(fc.array(event, { minLength: 10, maxLength: 40 }), (events) => {
      // Every state that a master passes through is one that some backup may be left in.
      const states = [{ record: placed('1.0').record, writes: [] as number[] }];
      events.forEach(({ kind, pick }, index) => {
        const { record, writes } = states.at(-1)!;
        if (kind === 'promote' || record.at.sealed) {
          const from = states[pick % states.length]!;
          const { databases } = backup({ copy: { kind: 'placed', record: from.record } });
          const term = { term: index + 2, tag: `t${index}`, newHistory: 'unused', schemaSets: [] };
          states.push({ record: openTerm(databases[0]!, databases, term), writes: from.writes });
        } else if (kind === 'write') states.push({ record, writes: [...writes, index] });
        else states.push({ record: advanceStep(record, kind === 'seal'), writes });
      });
      for (const [a, b] of states.flatMap((one) => states.map((other) => [one, other] as const))) {
        if (!holdsAllOf({ kind: 'placed', record: a.record }, { kind: 'placed', record: b.record }, false))
          continue;
        proven++;
        expect(b.writes.filter((write) => !a.writes.includes(write))).toEqual([]);
      }
    }),
    { seed: 5, numRuns: 200 },
  );
  expect(proven).toBeGreaterThan(1000);
});
