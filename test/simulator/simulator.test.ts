import { expect, test } from 'vitest';
import type { EventKind } from './events';
import {
  type Coverage,
  drawRun,
  type Event,
  HISTORIES_PER_RUN,
  play,
  type Run,
  shrink,
  tell,
} from './histories';
import { SHRUNK } from './shrunk';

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

/** `target` counts from the master. With no `pause`, the cluster comes to rest. */
const event = (kind: EventKind, target: number, pick = 0, pause?: number): Omit<Event, 'dice'> => ({
  kind,
  target,
  pick,
  pause: pause ?? 0,
  rests: pause === undefined,
});

/** Each has once broken an invariant. */
const KEPT: { name: string; size: number; large?: true; histories: Omit<Event, 'dice'>[][] }[] = [
  {
    name: "a backup that joins and dies between two of the master's monitors is left behind",
    size: 3,
    histories: [
      [
        ...[event('cut', 1), event('cut', 1, 0, 1500), event('powerCut', 1)],
        ...[event('powerCut', 0, 0, 0), event('reboot', 2, 0, 0), event('reboot', 0)],
      ],
    ],
  },
  {
    name: 'a backup that its upstream has named as lagging is in sync again once it follows the master',
    size: 3,
    large: true,
    histories: [[event('move', 1)], [event('move', 1)], [{ ...event('cut', 1, 2), pause: 2500 }]],
  },
  {
    name: 'the last backup of a chain is in sync again after its Pacemaker was away',
    size: 3,
    large: true,
    histories: [[{ ...event('maintenance', 2, 1), pause: 2500 }, event('cut', 2, 0, 2500)]],
  },
  {
    name: 'a master that is cut off just as it is promoted shuts its clients out in time',
    size: 3,
    histories: [[event('update', 0, 4, 0), event('partition', 0, 0, 4000)]],
  },
  {
    name: 'a master that comes back as a backup does not take back its word on those that lag',
    size: 3,
    large: true,
    histories: [[event('cut', 0, 2, 500), event('dropSessions', 0, 1, 2500), event('reboot', 0, 0, 0)]],
  },
  {
    name: 'a master that was slow just before it lost power is not waited for',
    size: 2,
    histories: [[event('freezeServer', 0, 4, 9000), event('powerCut', 0)]],
  },
  {
    name: 'an old CIB lets no backup be promoted that lagged behind a dead master',
    size: 3,
    histories: [[event('cut', 0, 0, 3500), event('powerCut', 0), event('rewindCib', 0)]],
  },
  {
    name: 'a master that lost records have let pass a later term does not fight over the floor',
    size: 3,
    histories: [
      [
        ...[event('standby', 1), event('standby', 2), event('killServer', 0), event('killServer', 0)],
        ...[event('powerCut', 0), event('dropRecords', 0, 0, 0)],
        ...[event('standby', 0, 0, 0), event('standby', 1, 0, 0), event('standby', 2)],
      ],
    ],
  },
  {
    name: 'a member that is cut off in the middle of its promotion takes no term',
    size: 5,
    histories: [[event('cut', 4, 0, 0), event('standby', 0, 0, 2500), event('partition', 1)]],
  },
  {
    name: "a failed demote's seal counts after its node has left",
    size: 2,
    histories: [[event('cut', 0, 0, 500), event('breakTools', 0), event('stopPacemaker', 0)]],
  },
  {
    name: 'a seal that the floor lacks counts although the only backup has lost it with its power',
    size: 2,
    histories: [140, 170, 200].map((pause) => [
      event('breakTools', 0, 1, 2500),
      event('stopPacemaker', 0, 1, pause),
      event('reboot', 1),
    ]),
  },
  {
    name: "a failed demote's seal outlasts the failed start that follows",
    size: 2,
    histories: [[event('breakTools', 0, 0, 0), event('cut', 0, 0, 500), event('move', 1)]],
  },
  {
    name: 'a backup that lacks the seal is not promoted for want of hearing from one that has it',
    size: 3,
    histories: [[event('cut', 1, 0, 0), event('breakTools', 0, 0, 100), event('move', 1)]],
  },
];

test.for(KEPT)('$name', async ({ size, large = false, histories }) => {
  for (let dice = 1; dice <= 5; dice++) {
    const seeded = histories.map((events) => events.map((each) => ({ ...each, dice })));
    await expectToHold({ size, large, firstStart: false, histories: seeded });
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
    expect.soft([coverage.promote, coverage.aborted], `${size} nodes, ${large}`).toEqual([3, undefined]);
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

test.for(SHRUNK)('$name', (run) => expectToHold(run));
