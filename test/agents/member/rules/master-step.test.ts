import { expect, test } from 'vitest';
import { judgeHealth } from '../../../../agents/lib/protocol/health';
import { nextMasterStep } from '../../../../agents/member/rules/master-step';
import { judgeSeal } from '../../../../agents/member/rules/seal';
import { answering, at, backup, EMPTY, floorAt, offline, placed, reporting, serving } from './build';

const b = (text, more = {}) => reporting('b', placed(text), { sync: 'in-sync', ...more });
const raised = (holders) => ({ kind: 'write-floor', floor: floorAt('2.1', holders) });

test('a backup that has left the upstream which named it as lagging is given a new step', () => {
  const stepWith = (source: string, named: string) =>
    nextMasterStep(
      serving('2.1', ['b'], {
        floor: floorAt('2.1', ['b', 'me']),
        peers: [b('2.1', { sync: 'syncing', source })],
        lagging: { c: { format: 1, nodes: ['b'], at: at(named), master: false } },
      }),
    ).kind;
  expect([stepWith('me', '2.1'), stepWith('c', '2.1'), stepWith('me', '2.0')]).toEqual([
    'advance-step',
    'rest',
    'rest',
  ]);
});

test('a backup that only one of the notes has is noted again', () => {
  const { note } = serving('2.1', ['b']).databases[1]!;
  const observed = serving('2.1', [], { floor: floorAt('2.1'), peers: [b('1.0')] }, { note });
  expect(nextMasterStep(observed)).toMatchObject({ kind: 'note-followers', followers: ['b'] });
});

test.for([
  ['idle', ['b'], floorAt('2.1', ['b', 'me']), [b('2.1')], { kind: 'rest' }],
  [
    'whose backup went offline',
    ['b'],
    floorAt('2.1'),
    [offline('b')],
    { kind: 'advance-step', followers: [] },
  ],
  [
    'whose backup is detached',
    ['b'],
    floorAt('2.1'),
    [b('2.1', { sync: 'detached' })],
    { kind: 'advance-step' },
  ],
  [
    'whose backup came and went unseen',
    [],
    floorAt('2.1'),
    [b('2.1', { role: 'stopped' })],
    { kind: 'advance-step' },
  ],
  [
    'that has left a stopped backup behind',
    [],
    floorAt('2.1', ['me']),
    [b('2.0', { role: 'stopped' })],
    { kind: 'rest' },
  ],
  [
    'beside a detached member with a higher term',
    [],
    floorAt('2.1', ['me']),
    [b('7.0', { role: 'stopped' })],
    { kind: 'rest' },
  ],
  ['with a new backup', [], floorAt('2.1'), [b('1.0')], { kind: 'note-followers', followers: ['b'] }],
  [
    'whose last backup has not confirmed',
    ['b'],
    floorAt('2.0'),
    [b('2.0')],
    { code: 'position-unconfirmed' },
  ],
  ['whose backup has confirmed', ['b'], floorAt('2.0'), [b('2.1')], raised(['b', 'me'])],
  ['with no backup left', [], floorAt('2.0'), [offline('b')], raised(['me'])],
  ['whose only backup is empty', ['b'], floorAt('2.0'), [reporting('b', EMPTY)], raised(['me'])],
  [
    'that has passed a later term',
    [],
    floorAt('4.1'),
    [],
    { kind: 'new-term', floor: { ...floorAt('4.1'), term: 5 } },
  ],
  [
    'that a rival has passed',
    [],
    floorAt('4.1'),
    [b('4.1', { role: 'master' })],
    { kind: 'wait', code: 'floor-ahead' },
  ],
  ['whose floor was lost', ['b'], undefined, [b('2.1')], raised(['b', 'me'])],
] as const)('a master at 2.1 %s', ([, followers, floor, peers, step]) => {
  expect(nextMasterStep(serving('2.1', [...followers], { floor, peers: [...peers] }))).toMatchObject(step);
});

test('a master writes an erased position again', () => {
  const erased = serving('2.1', [], {}, { copy: { kind: 'unplaced', hasContent: true } });
  expect(nextMasterStep(erased)).toMatchObject({ kind: 'advance-step', code: 'position-erased' });
});

test('the floor keeps a term that was taken and never reached the data', () => {
  const floor = { ...floorAt('1.0'), term: 5 };
  expect(nextMasterStep(serving('2.1', [], { floor }))).toMatchObject({ floor: { term: 5 } });
});

test('half dead is failed, never stopped', () => {
  const whole = serving('2.1', []);
  const northd = (running) => ({ companion: { name: 'ovn-northd', running } });
  expect(judgeHealth({ ...whole, ...northd(true) })).toEqual({ state: 'master' });
  for (const broken of [
    { ...whole, ...northd(false) },
    { ...whole, databases: whole.databases.slice(1), down: ['nb'] },
    { ...whole, databases: [], down: ['nb', 'sb'], ...northd(true) },
    serving('2.1', [], {}, { writable: false }),
    serving('2.1', [], {}, { note: undefined }),
    serving('2.2s', []),
  ]) {
    expect(judgeHealth(broken)).toMatchObject({ state: 'failed', wasMaster: true });
  }
  expect(judgeHealth({ ...backup({}), databases: [], down: ['nb', 'sb'] })).toEqual({ state: 'stopped' });
});

test('demote waits for every follower to hold the seal, but not long once one does', () => {
  const seal = { nb: at('2.2s'), sb: at('2.2s') };
  const [has, lacks] = [answering('b', placed('2.2s')), answering('c', placed('2.1'))];
  expect(judgeSeal(seal, [has], 0)).toEqual({ holders: ['b'], done: true });
  expect(judgeSeal(seal, [has, lacks], 0).done).toBe(false);
  expect(judgeSeal(seal, [has, lacks], 1000).done).toBe(true);
  expect(judgeSeal(seal, [lacks], 9000)).toEqual({ holders: [], done: false });
  expect(judgeSeal(seal, [offline('b')], 0)).toEqual({ holders: [], done: true });
});

test('a master whose disk is full resigns only to a backup that can take over', () => {
  const beside = (peer) =>
    nextMasterStep(serving('2.1', ['b'], { disk: 'full', floor: floorAt('2.1'), peers: [peer] })).kind;
  expect(beside(b('2.1'))).toBe('resign');
  expect(beside(b('2.1', { unfit: { code: 'disk-full', why: '' } }))).not.toBe('resign');
});
