import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  findRetry,
  findSnapshotDue,
  findWhyNotNow,
  LONGEST_GAP,
  trackAbsences,
} from '../../../../orchestrator/controller/decide/schedule';
import { buildCluster } from '../../observed';
import { buildClaim } from '../../operations/switchover/build';

const HOUR = 3_600_000;

test.each([
  ['none yet', [], 0],
  [
    'one a quarter of an hour ago',
    [
      [-0.25, 'scheduled'],
      [-1.25, 'scheduled'],
    ],
    0.75,
  ],
  ['a long outage', [[-30, 'scheduled']], 0],
  ['only a manual one', [[-0.25, 'manual']], 0],
  [
    'one from a clock that was wrong',
    [
      [500, 'scheduled'],
      [-0.5, 'scheduled'],
    ],
    0.5,
  ],
] as const)('with %s', (_, taken, hours) => {
  const snapshots = taken.map(([at, reason]) => ({ created: at * HOUR, reason }));
  expect(findSnapshotDue(snapshots, { interval: HOUR, now: 0 })).toBe(hours * HOUR);
  expect(findSnapshotDue(snapshots, { interval: 0, now: 0 })).toBe(Infinity);
});

test('however often and whenever it is asked, snapshots are an interval apart, and none is late', () => {
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 2 * HOUR }), { minLength: 1 }), (restarts) => {
      const snapshots = [{ created: 0, reason: 'scheduled' }];
      let now = 0;
      for (const after of restarts) {
        now += Math.min(after, findSnapshotDue(snapshots, { interval: HOUR, now }));
        if (findSnapshotDue(snapshots, { interval: HOUR, now }) === 0)
          snapshots.push({ created: now, reason: 'scheduled' });
      }
      expect(snapshots.map(({ created }) => created)).toEqual(
        Array.from({ length: Math.floor(now / HOUR) + 1 }, (_, n) => n * HOUR),
      );
    }),
    { seed: 1 },
  );
});

test('a snapshot waits for a move of the master, but not for a hold or a claim that has lapsed', () => {
  const withClaim = (changes) =>
    findWhyNotNow(buildCluster(undefined, { now: 10, claims: [{ ...buildClaim('a to n2'), ...changes }] }));
  expect(withClaim({ kind: 'switchover', expires: 11 })).toContain('claim a');
  expect(withClaim({ kind: 'switchover', expires: 9 })).toBeUndefined();
  expect(withClaim({ kind: 'hold' })).toBeUndefined();
});

test('retries slow down, but never to less often than the task itself', () => {
  expect([1, 2, 3, 2000].map((failures) => findRetry(failures, 6 * HOUR) / 1000)).toEqual([15, 30, 60, 600]);
  expect([findRetry(9, 5000), findRetry(1, 0)]).toEqual([5000, 15_000]);
});

test('a grace period goes on from the newest record, and begins again after a return or a gap', () => {
  const first = trackAbsences([], ['a'], 100);
  const second = trackAbsences([first], ['a', 'b'], 200);
  expect(second.nodes).toEqual([
    { node: 'a', since: 100 },
    { node: 'b', since: 200 },
  ]);
  const returned = trackAbsences([second], ['b'], 300);
  expect(trackAbsences([first, returned, second], ['a'], 400).nodes).toEqual([{ node: 'a', since: 400 }]);
  const late = 201 + LONGEST_GAP;
  expect(trackAbsences([second], ['a'], late).nodes).toEqual([{ node: 'a', since: late }]);
});
