import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Findings, judge } from '../../../../../orchestrator/snapshots/rehearsal/decide/judge';
import { listRehearsalSources } from '../../../../../orchestrator/snapshots/decide/sources';
import { buildCluster } from '../../../observed';

const [older, newer] = [
  { version: '1.0.0', hash: 'old' },
  { version: '2.0.0', hash: 'new' },
];
const same = {
  from: older,
  to: older,
  changes: [],
  source: null,
  milliseconds: 0,
  dropped: [],
  blockers: [],
  blockerCount: 0,
};

const judgeWith = (sb, more: Partial<Findings> = {}) =>
  judge({
    resource: 'ovn',
    site: { isBundle: false, databases: [], handOvers: [] },
    promoteTimeoutMilliseconds: 20_000,
    databases: [
      { ...same, key: 'nb', name: 'NB', bytes: 5e6 },
      { ...same, key: 'sb', name: 'SB', to: newer, bytes: 60e6, ...sb },
    ],
    ...more,
  });

test('adds up the pause and the disk', () => {
  expect(judgeWith({ milliseconds: 2000 })).toMatchObject({
    pauseMilliseconds: 7000,
    pause: { leastMilliseconds: 3200, mostMilliseconds: 10_500 },
    diskBytes: 125e6,
    problems: [],
    warnings: [],
  });
});

test('a conversion must fit in its share of promote, and should fit twice', () => {
  expect(judgeWith({ milliseconds: 4800 })).toMatchObject({
    problems: [],
    warnings: [{ code: 'promote-timeout-tight' }],
  });
  expect(judgeWith({ milliseconds: 5600 }).problems).toEqual([
    {
      code: 'promote-timeout',
      why: 'the conversion needs about 14s, and promote gives it 12s of its 20s; run: pcs resource update ovn op promote interval=0s timeout=120s',
    },
  ]);
});

test('the timeout that it advises is enough', () => {
  const property = fc.property(fc.integer({ min: 4801, max: 3_600_000 }), (milliseconds) => {
    const advised = Number(/timeout=(\d+)s/.exec(judgeWith({ milliseconds }).problems[0]!.why)![1]);
    expect(judgeWith({ milliseconds }, { promoteTimeoutMilliseconds: advised * 1000 })).toMatchObject({
      problems: [],
      warnings: [],
    });
  });
  fc.assert(property, { seed: 60 });
});

test('too little room is a problem only on the node whose schemas these are', () => {
  const room = (promoted: boolean) => ({ room: { node: 'n1', bytes: 100e6, promoted } });
  expect(judgeWith({}, room(true))).toMatchObject({ problems: [{ code: 'disk-short' }], warnings: [] });
  expect(judgeWith({}, room(false))).toMatchObject({ problems: [], warnings: [{ code: 'disk-short' }] });
});

test('promote needs the memory of its largest conversion, which is judged as the disk is', () => {
  const judgeOn = (memoryBytes: number, promoted: boolean) =>
    judgeWith({ peakBytes: 700e6 }, { room: { node: 'n1', bytes: 1e9, memoryBytes, promoted } });
  const short = {
    code: 'memory-short',
    why: 'the conversion needs 700 MB of memory, and n1 can spare 699 MB',
  };
  expect(judgeOn(700e6, true)).toMatchObject({ memoryBytes: 700e6, problems: [], warnings: [] });
  expect(judgeOn(699e6, true)).toMatchObject({ problems: [short], warnings: [] });
  expect(judgeOn(699e6, false)).toMatchObject({ problems: [], warnings: [short] });
});

test("with no row to blame, it gives ovsdb-tool's words", () => {
  expect(judgeWith({ failure: 'no luck' }).problems).toEqual([
    { code: 'conversion-blocked', why: 'SB cannot be converted to 2.0.0: no luck' },
  ]);
});

test.each([
  ['n1', 'n1 file, n3 peer listener, n1 peer listener'],
  ['n2', 'n3 peer listener, n1 peer listener'],
  ['n3', 'n3 file, n3 peer listener, n1 peer listener'],
])('on %s the copy is taken from %s', (here, expected) => {
  const sources = listRehearsalSources(buildCluster({ n1: 'master', n2: 'syncing', n3: 'in-sync' }), here);
  expect(sources.map(({ member, through }) => `${member.node} ${through}`).join(', ')).toBe(expected);
});
