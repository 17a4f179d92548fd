import { expect, test } from 'vitest';
import { formatRestorePlan } from '../../../orchestrator/snapshots/format';

test("a restore's plan names each last write, and never gives the time of keeping for one", () => {
  const lastWrites = [
    { key: 'nb', time: '2026-03-01T01:58:07.250Z' },
    { key: 'sb', time: null },
  ];
  const plan = { name: 'x', node: 'n1', created: '2026-03-01T02:00:00.000Z', kept: [], warnings: [] };
  expect(formatRestorePlan({ ...plan, outcome: 'dry-run', lastWrites })).toContain(
    '  its last write was to nb at 2026-03-01 01:58:07 UTC, and to sb at an unknown time before 2026-03-01 02:00:00 UTC',
  );
});
