import { expect, test } from 'vitest';
import { judgeFitness } from '../../../../agents/member/rules/fitness';
import { isRewound, mergeRecords } from '../../../../agents/lib/protocol/rewind';
import { at, backup, floorAt, placed } from '../../member/rules/build';

const event = (second) => ({
  time: new Date(second * 1000).toISOString(),
  ...{ node: 'a', who: 'root', what: 'baton', why: '', result: '' },
});
const events = (first: number, last: number) =>
  JSON.stringify({ format: 1, events: Array.from({ length: last - first + 1 }, (_, n) => event(first + n)) });
const floor = (text, history = 'h') =>
  JSON.stringify({ ...floorAt(text), positions: { nb: at(text, history) } });

const [FLOOR, COMMANDS, CLAIMS] = ['baton-floor-r', 'baton-commands-r', 'baton-claims-r'];
const kept = { [FLOOR]: floor('3.1'), [COMMANDS]: events(10, 12), [CLAIMS]: 'hold' };
const HISTORY = 'baton-history-r.a';

test.for([
  ['the same', kept, false],
  ['nothing', {}, true],
  ['only a floor that the master wrote again', { [FLOOR]: floor('3.1') }, true],
  ['a lower floor', { ...kept, [FLOOR]: floor('3.0') }, true],
  ['a higher floor', { ...kept, [FLOOR]: floor('4.0') }, false],
  ['fewer commands', { ...kept, [COMMANDS]: events(10, 11) }, true],
  ['only a command that came after the loss', { [COMMANDS]: events(13, 13) }, true],
  ['a command that released the hold', { [FLOOR]: floor('3.1'), [COMMANDS]: events(10, 13) }, false],
  ['so many new commands that the known ones have gone', { ...kept, [COMMANDS]: events(20, 39) }, false],
  ['no floor, by an operator who starts over', { [COMMANDS]: kept[COMMANDS]!, [CLAIMS]: 'hold' }, false],
  ['no floor, after a command', { [COMMANDS]: events(10, 13) }, false],
  ["a later Baton's floor", { ...kept, [FLOOR]: '{later' }, false],
  ["another cluster's records", { [FLOOR]: floor('1.0', 'other'), [COMMANDS]: events(50, 51) }, false],
  ["an older cluster's records", { [FLOOR]: floor('1.0', 'other'), [COMMANDS]: events(1, 2) }, false],
  ['those from before a restore', { [FLOOR]: floor('2.0', 'other'), [COMMANDS]: events(10, 11) }, true],
] as const)('a CIB that has %s', ([, found, rewound]) => {
  expect(isRewound(found, kept, 'r')).toBe(rewound);
  if (rewound) expect(isRewound(mergeRecords(found, kept, 'r'), kept, 'r')).toBe(false);
});

test("a CIB from before a restore and before any command is known by a member's history", () => {
  const own = { ...kept, [HISTORY]: events(1, 5) };
  const isOld = (history: string) =>
    isRewound({ [FLOOR]: floor('2.0', 'other'), [HISTORY]: history }, own, 'r');
  expect([isOld(events(1, 2)), isOld(events(6, 7))]).toEqual([true, false]);
});

test('without any command, the floor tells', () => {
  const early = { [FLOOR]: floor('3.1'), 'baton-seen-r.a': 'x' };
  expect([isRewound({}, early, 'r'), isRewound(early, {}, 'r')]).toEqual([true, false]);
});

test('a repair keeps what was written since, and brings back nothing that had been removed', () => {
  const found = {
    [FLOOR]: floor('4.0'),
    [COMMANDS]: events(13, 13),
    'baton-history-r.a': events(14, 14),
    'baton-consent-r': 'withdrawn since',
  };
  expect(mergeRecords(found, kept, 'r')).toEqual({
    [FLOOR]: floor('4.0'),
    [COMMANDS]: events(10, 13),
    'baton-history-r.a': events(14, 14),
    [CLAIMS]: 'hold',
  });
});

const LAGGING = 'baton-lagging-r.a';
const lagging = (serial: number, ...nodes: string[]) => ({
  [LAGGING]: JSON.stringify({ format: 1, nodes, at: at('3.1', 'h'), master: true, serial }),
});

test.for([
  ['none', {}, true],
  ['an earlier one', lagging(1), true],
  ['none, and a later command', { [COMMANDS]: events(10, 13) }, true],
  ['a later one', lagging(3), false],
  ["a later Baton's", { [LAGGING]: '{later' }, false],
  ['none, and the floor of a later term', { [FLOOR]: floor('4.0') }, false],
] as const)('a kept list of lagging members, in a CIB that has %s', ([, changes, rewound]) => {
  const [found, own] = [
    { ...kept, [CLAIMS]: 'changed since', ...changes },
    { ...kept, ...lagging(2, 'b') },
  ];
  expect(isRewound(found, own, 'r')).toBe(rewound);
  if (rewound) expect(mergeRecords(found, own, 'r')).toEqual({ ...found, ...lagging(2, 'b') });
});

test('a repair of all the records takes the later list of lagging members', () => {
  const own = { ...kept, ...lagging(2, 'b') };
  expect(mergeRecords(lagging(1), own, 'r')).toEqual(own);
  expect(mergeRecords(lagging(3, 'c'), own, 'r')).toEqual({ ...kept, ...lagging(3, 'c') });
});

test('no one is promoted on a rewound floor', () => {
  const observed = backup({ copy: placed('2.0') }, { floor: floorAt('2.0'), floorRecord: 'rewound' });
  expect(judgeFitness(observed)).toMatchObject({ fit: false, code: 'records-rewound' });
});
