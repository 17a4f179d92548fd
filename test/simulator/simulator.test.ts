import { expect, test } from 'vitest';
import type { EventKind } from './events';
import { type Coverage, drawRun, HISTORIES_PER_RUN, play, type Run, shrink, tell } from './histories';
import { event, KEPT, listRuns, until } from './kept';

const RUNS = 40;
/** One more run each, for what so few runs seldom reach. */
const FOCUSED: EventKind[][] = [['partition'], ['convertAhead', 'abortUpdate', 'killWatcher', 'powerCut']];

/** Of these histories, at least this many must reach each of these. */
const COVERAGE = {
  '2 nodes': 80,
  '3 nodes': 120,
  '5 nodes': 20,
  chain: 40,
  promote: 160,
  schema: 10,
  proxy: 5,
  'hand-over': 4,
  fenced: 40,
  'lost-tail': 60,
  'lost-writes': 20,
  'below-floor': 60,
  lagging: 60,
  'cut-off': 2,
  damaged: 4,
  'disk-full': 4,
  'rival-master': 1,
  'records-restored': 8,
  salvage: 1,
  reclaim: 4,
  'promote-failed': 4,
  'demote-failed': 4,
  'a call fails': 8,
  'a call stalls': 8,
  'a call is killed': 8,
};

async function expectToHold(run: Run, coverage?: Coverage): Promise<void> {
  const failure = await play(run, coverage);
  if (failure) expect.fail(await tell(await shrink(run, failure), true));
  // A run never turns to the event loop, which the test runner needs.
  await new Promise(setImmediate);
}

test(
  `the invariants hold in ${(RUNS + FOCUSED.length) * HISTORIES_PER_RUN} random histories`,
  { timeout: 600_000 },
  async () => {
    const coverage: Coverage = {};
    for (let seed = 1; seed <= RUNS; seed++) await expectToHold(drawRun(seed), coverage);
    for (const kinds of FOCUSED) await expectToHold({ ...drawRun(1, kinds), size: 3 }, coverage);
    for (const [what, least] of Object.entries(COVERAGE))
      expect.soft(coverage[what] ?? 0, what).toBeGreaterThanOrEqual(least);
  },
);

test('a seed gives the same run each time', async () => {
  expect(await tell(drawRun(1), true)).toBe(await tell(drawRun(1), true));
});

test.for(KEPT)('$name', async (kept) => {
  for (const run of listRuns(kept)) await expectToHold(run);
});

test.for([
  { to: 'an equal one', before: [], move: event('standby', 0), most: 1 },
  { to: 'one that would convert', before: [event('update', 1, 0)], move: event('standby', 0), most: 3 },
  { to: 'the others, whatever a hold asks', before: [], move: event('claim', 2, 3), most: 1 },
])('a member whose promote keeps failing gives way to $to', async ({ before, move, most }) => {
  const events = [...before, event('breakPromote', 2, 0, 0), until(move, 'vip-started')];
  const failures: number[] = [];
  for (const run of listRuns({ size: 3, histories: [events] })) {
    const story = await tell(run, true);
    expect(story).toMatch(/Every invariant holds.$/);
    failures.push(story.split(': promote-failed').length - 1);
  }
  expect(Math.max(...failures)).toBe(most);
});

test('a promotion that let no one in names no one as lagging', async () => {
  const events = [until(event('killServer', 0, 0, 0), 'promote-begun', 'position'), event('killServer', 0)];
  for (const run of listRuns({ size: 3, histories: [events] })) {
    const story = await tell(run, true);
    const untilNextPromote = /a: promote-failed.*?promote-begun/s.exec(story)?.[0];
    expect(untilNextPromote, story).toContain('a: demote');
    expect(untilNextPromote).not.toContain('a: names-as-lagging');
    expect(story).toMatch(/Every invariant holds.$/);
  }
});

test.for([
  { kind: 'move', target: 1 },
  { kind: 'claim', target: 1 },
  { kind: 'powerCut', target: 0 },
  { kind: 'killServer', target: 0 },
] as const)('nothing is written to the CIB on the way to the VIP after a $kind', async ({ kind, target }) => {
  for (const [size, large] of [
    [2, false],
    [3, false],
    [3, true],
  ] as const) {
    const coverage: Coverage = {};
    // From rest: a backup that is looking just as the master dies reports that it is detached.
    const events = [event('mend', 0), event(kind, target, kind === 'claim' ? 2 : 0)];
    const histories = [1, 2, 3].map((dice) => events.map((each) => ({ ...each, dice })));
    await expectToHold({ size, large, calm: true, firstStart: false, histories }, coverage);
    // The last of two nodes must first reserve a term.
    const aborted = size === 2 && kind === 'powerCut' ? 3 : undefined;
    expect.soft([coverage.promote, coverage.aborted], `${size} nodes, ${large}`).toEqual([3, aborted]);
  }
});

test.for([0, 1])('no monitor waits long for a frozen server, %i nodes from the master', async (target) => {
  const coverage: Coverage = {};
  const histories = [1, 2, 3].map((dice) => [{ ...event('freezeServer', target, 4), dice }]);
  await expectToHold({ size: 3, large: false, firstStart: false, histories }, coverage);
  expect(coverage['monitor-slow']).toBeGreaterThan(0);
  expect(coverage['monitor-waited']).toBeUndefined();
});

test('a rotten byte is noticed at any moment of a copy, in the previous file too', async () => {
  const coverage: Coverage = {};
  const pauses = [630, 650, 670, 690, 710];
  for (const pause of pauses) {
    const events = [
      event('mend', 0, 0, 3000),
      event('standby', 1),
      event('standby', 1, 0, pause),
      event('rot', 1, 1),
    ];
    const histories = [events.map((each) => ({ ...each, dice: 1 }))];
    await expectToHold({ size: 2, large: false, firstStart: false, histories }, coverage);
  }
  expect(coverage['restore-previous']).toBeGreaterThan(0);
  expect(coverage.damaged).toBe(pauses.length);
});
