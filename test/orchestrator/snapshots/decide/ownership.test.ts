import { expect, test } from 'vitest';
import { chooseLatest } from '../../../../orchestrator/snapshots/decide/ownership';
import { listExpired } from '../../../../orchestrator/snapshots/prune';

const snapshot = (day: number, location: string, history?: string) => ({
  ...{ name: `s${day}`, location, history, created: new Date(Date.UTC(2026, 0, day)).toISOString() },
  ...{ places: [], reason: 'scheduled', bytes: 0, databases: [], copies: [] },
});
const found = [
  snapshot(6, 'bucket', 'theirs'),
  snapshot(5, 'bucket', 'theirs'),
  snapshot(4, 'bucket', 'ours'),
  snapshot(3, 'bucket', 'ours'),
  snapshot(2, 'local', 'ours'),
  snapshot(1, 'local', 'before a restore'),
];

test("retention neither counts nor removes another cluster's snapshots in a shared location", () => {
  const expired = listExpired({ found, problems: [], stores: [], history: 'ours' }, { keep: 1 });
  expect(expired.map(({ name }) => name)).toEqual(['s3', 's1']);
});

test("latest is this cluster's own, unless it has none, and never passes over a damaged one", () => {
  expect(chooseLatest(found, 'ours')?.name).toBe('s4');
  expect(chooseLatest(found, 'new')?.name).toBe('s6');
  expect(chooseLatest([snapshot(7, 'bucket'), ...found], 'ours')?.name).toBe('s7');
});
