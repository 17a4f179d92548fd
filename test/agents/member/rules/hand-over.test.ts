import { describe, expect, test } from 'vitest';
import type { Observed } from '../../../../agents/lib/protocol/observed';
import { nextBackupStep } from '../../../../agents/member/rules/backup-step';
import { mayFloorWait, mayNewsWait } from '../../../../agents/member/rules/hand-over';
import { nextMasterStep } from '../../../../agents/member/rules/master-step';
import { nextPromoteStep, reserveTerm } from '../../../../agents/member/rules/promotion';
import { reportBackup } from '../../../../agents/member/rules/report';
import {
  answering,
  at,
  backup,
  busy,
  floorAt,
  master,
  offline,
  placed,
  reporting,
  serving,
  unreachable,
} from './build';

const spareFloor = (spare: string[], holders = ['a', ...spare]) => ({
  ...floorAt('3.1', holders),
  term: 4,
  spare,
});
const follower = (node: string, more = {}) =>
  reporting(node, placed('3.1'), { sync: 'in-sync', quiet: true, ...more });

describe('the master reserves a term', () => {
  const stepWith = (floor, peers) =>
    nextMasterStep(
      serving(
        '3.1',
        peers.map(({ node }) => node),
        { floor, peers },
      ),
    );
  const holders = ['b', 'c', 'me'];

  test('once, for the backups that know of it', () => {
    const peers = [follower('b'), follower('c', { quiet: undefined })];
    const floor = spareFloor(['b'], holders);
    expect(stepWith(floorAt('3.1', holders), peers)).toMatchObject({ kind: 'write-floor', floor });
    expect(stepWith(floor, peers).kind).toBe('rest');
  });

  test('that stays the same while backups come and go', () => {
    expect(stepWith(spareFloor(['b'], holders), [])).toMatchObject({ floor: { term: 4, spare: [] } });
    expect(stepWith(spareFloor([], holders), [follower('c')])).toMatchObject({
      floor: { term: 4, spare: ['c'] },
    });
  });

  test('anew after it has taken the last one itself', () => {
    const floor = { ...floorAt('2.5'), term: 3, spare: ['b', 'me'] };
    expect(stepWith(floor, [follower('b')])).toMatchObject({ floor: { term: 4, spare: ['b'] } });
  });
});

describe('promote', () => {
  const sealed = placed('3.2s');
  const observe = (peer, floor = spareFloor(['c', 'me'])) =>
    backup({ copy: sealed }, { floor, peers: [offline('a'), peer] });

  test.for([
    ['takes the spare term if the other backup answers', answering('c', sealed), 4],
    ['passes it over if that is busy', busy(answering('c', sealed)), 5],
    ['passes it over if that is out of reach', unreachable(answering('c', sealed)), 5],
    ['passes it over if that is offline', offline('c'), 5],
  ] as const)('%s', ([, peer, term]) => {
    expect(nextPromoteStep(observe(peer))).toEqual({ kind: 'take-over', term });
  });

  test('of two nodes passes it over once the other has left the ring', () => {
    const beside = (votes) =>
      backup({ copy: sealed }, { floor: spareFloor(['me']), peers: [{ ...offline('a'), votes }] });
    expect([true, undefined].map(beside).map(nextPromoteStep)).toMatchObject([{ term: 4 }, { term: 5 }]);
  });

  test('passes over a term that is kept for others', () => {
    expect(nextPromoteStep(observe(answering('c', sealed), spareFloor(['c'])))).toMatchObject({ term: 5 });
  });

  test('that reserves its own ends the spare one, and raises the floor to the seal', () => {
    expect(reserveTerm(observe(offline('c')), 5)).toEqual({ ...floorAt('3.2s', ['me']), term: 5 });
  });
});

describe('the floor can wait for the VIP', () => {
  const usual = {
    floor: spareFloor(['b', 'c'], ['b', 'c', 'me']),
    peers: [follower('b'), follower('c')],
    followers: ['b', 'c'],
    holders: ['b', 'c'],
    position: '3.1',
  };
  const gone = { peers: [follower('b'), offline('c')], holders: ['b'] };

  test.for([
    [true, 'if all hold the seal', {}],
    [false, 'if one lacks it', { holders: ['b'] }],
    [false, 'if one has gone that the master had noted', { ...gone, floor: spareFloor(['b'], ['b', 'me']) }],
    [false, 'if one has gone that holds the floor', { ...gone, followers: ['b'] }],
    [
      true,
      'if that one was left behind',
      { ...gone, followers: ['b'], floor: spareFloor(['b'], ['b', 'me']) },
    ],
    [false, "if it is behind the master's last step", { position: '3.2' }],
    [false, 'if a backup runs a Baton that expects it', { floor: spareFloor(['b'], ['b', 'c', 'me']) }],
  ] as const)('%s %s', ([expected, , changes]) => {
    const { floor, peers, followers, holders, position } = { ...usual, ...changes };
    const observed = serving(position, [...followers], { floor, peers: [...peers] });
    const seal = { nb: at('3.3s'), sb: at('3.3s') };
    expect(mayFloorWait(observed, observed.databases, seal, [...holders])).toBe(expected);
  });
});

describe("a backup's news can wait", () => {
  const copy = placed('3.1');
  const lagging = { a: { format: 1 as const, nodes: ['me'], at: at('3.1'), master: true } };
  const lost = unreachable(master('a', copy));
  const promoted = { ...master('c', placed('4.0')), report: follower('c').report };

  test.for<[boolean, string, Partial<Observed>]>([
    [true, 'once the master has gone', { peers: [offline('a')] }],
    [false, 'if it is unfit', { peers: [offline('a')], lagging }],
    [
      false,
      'if its score has changed',
      { peers: [offline('a')], published: { ...follower('me'), score: '5' } },
    ],
    [false, 'if a master is out of reach', { peers: [lost] }],
    [true, 'if that master has given the role up', { peers: [{ ...lost, score: '-INFINITY' }] }],
    [true, 'until the new master has reported', { peers: [promoted] }],
    [false, 'after that', { peers: [master('c', placed('4.0'))] }],
  ])('%s %s', ([expected, , changes]) => {
    const published = { report: follower('me').report, score: '100' };
    const observed = backup({ copy, source: 'a' }, { floor: floorAt('3.1'), published, ...changes });
    const step = nextBackupStep(observed);
    expect(mayNewsWait(observed, step, reportBackup(observed, step))).toBe(expected);
  });
});
