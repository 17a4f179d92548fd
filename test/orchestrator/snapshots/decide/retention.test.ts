import fc from 'fast-check';
import { expect, test } from 'vitest';
import { groupKept } from '../../../../orchestrator/snapshots/decide/kept-sets';
import { chooseExpired } from '../../../../orchestrator/snapshots/decide/retention';

const day = (number: number) => new Date(Date.UTC(2026, 0, number)).toISOString();

test('of what the rule counts, just the newest and the young stay in each location', () => {
  const reasons = fc.constantFrom('manual', 'scheduled');
  const shapes = fc.array(fc.record({ location: fc.constantFrom('a', 'b', null), reason: reasons }));
  const rules = fc.record({
    keep: fc.nat(4),
    since: fc.option(fc.nat(12).map(day), { nil: undefined }),
    reason: fc.option(reasons, { nil: undefined }),
  });
  const property = fc.property(shapes, rules, (some, rule) => {
    const all = some.map((shape, index) => ({
      ...shape,
      name: `s${index}`,
      created: day(index),
      places: [],
      bytes: 0,
      databases: [],
    }));
    const counted = all.filter(({ location, reason }) => location && reason === (rule.reason ?? reason));
    const expected = counted.filter(({ location, created }) => {
      const newer = counted.filter((other) => other.location === location && other.created > created);
      return newer.length >= Math.max(1, rule.keep) && created < (rule.since ?? '9');
    });
    expect(chooseExpired(all, rule).toReversed()).toEqual(expected);
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

test.each([
  ['nb@0 sb@1 nb@60 sb@61', 'nb@0+sb@1 nb@60+sb@61'],
  ['nb@0 sb@1 nb@30', 'nb@0+sb@1 nb@30'],
  ['sb@0 nb@30 sb@31', 'sb@0 nb@30+sb@31'],
  ['nb@0 sb@601', 'nb@0 sb@601'],
  ['sb@5', 'sb@5'],
  // After the slash, when it was last written.
  ['nb@10/9 sb@40/8', 'nb@10/9+sb@40/8'],
  ['nb@10/9 sb@40/39', 'nb@10/9 sb@40/39'],
  ['nb@10/9 sb@11/500', 'nb@10/9+sb@11/500'],
])('files kept at the seconds %s are the sets %s', (kept, sets) => {
  const files = kept.split(' ').map((name) => {
    const [time = 0, written = 0] = name
      .slice(3)
      .split('/')
      .map((seconds) => 1000 * Number(seconds));
    return { name, key: name.slice(0, 2), time, written };
  });
  expect(
    groupKept(files.toReversed(), [])
      .map((set) => set.map(({ name }) => name).join('+'))
      .join(' '),
  ).toBe(sets);
});
