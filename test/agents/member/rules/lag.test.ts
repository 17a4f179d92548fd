import { expect, test } from 'vitest';
import { judgeFitness } from '../../../../agents/member/rules/fitness';
import {
  countMissedRounds,
  LAGGING_ROUNDS,
  listLagging,
  listWatched,
} from '../../../../agents/member/rules/lag';
import { reportBackup } from '../../../../agents/member/rules/report';
import { answering, at, backup, floorAt, master, offline, placed, reporting } from './build';

const named = (nodes, isMaster = true) => ({
  a: { format: 1 as const, nodes, at: at('2.1'), master: isMaster },
});

test.for([
  ['2.1', true, false],
  ['2.5', true, false],
  ['2.2s', true, true],
  ['3.0', true, true],
  ['2.1', false, false],
  ['2.2', false, true],
] as const)('a member at %s that was named at 2.1 (by the master: %s) is fit: %s', ([own, isMaster, fit]) => {
  const observed = backup({ copy: placed(own) }, { floor: floorAt('2.1'), lagging: named(['me'], isMaster) });
  expect(judgeFitness(observed)).toMatchObject(fit ? { fit } : { fit, code: 'lagging' });
});

test('a named member may catch up from one that is ahead, unless that is named too', () => {
  const more = { floor: floorAt('2.1'), peers: [answering('b', placed('2.2'))] };
  const judge = (nodes) => judgeFitness(backup({ copy: placed('2.1') }, { ...more, lagging: named(nodes) }));
  expect(judge(['me'])).toEqual({ fit: true, catchUp: { nb: 'b', sb: 'b' } });
  expect(judge(['me', 'b'])).toMatchObject({ code: 'lagging' });
});

test('a named member is not in sync, whatever its position', () => {
  const more = { floor: floorAt('2.1'), peers: [master('a', placed('2.1'))] };
  const report = (nodes) =>
    reportBackup(backup({ copy: placed('2.1'), source: 'a' }, { ...more, lagging: named(nodes) })).report;
  expect([report(['b']).sync, report(['me']).sync]).toEqual(['in-sync', 'syncing']);
});

const follower = (node, source = 'me') => reporting(node, placed('2.1'), { address: `${node}.ip`, source });
const flowing = (...from) => from.map((each) => ({ from: each, stalled: false }));

/** One write, and then so many rounds of `round`. */
function lagAfter(peers, round, rounds = LAGGING_ROUNDS) {
  const quiet = {
    wrote: false,
    alive: true,
    streams: flowing('b.ip', 'c.ip'),
    answered: ['b', 'c'],
    ...round,
  };
  let missedRounds = countMissedRounds({}, peers, peers, { ...quiet, wrote: true });
  for (let count = 0; count < rounds; count++)
    missedRounds = countMissedRounds(missedRounds, peers, peers, quiet);
  return listLagging([missedRounds]);
}

const STAR = [follower('b'), follower('c')];
const CHAIN = [follower('b'), follower('c', 'b')];

test.for([
  ['all is well', STAR, {}, []],
  ['a stream has stalled', STAR, { streams: [...flowing('b.ip'), { from: 'c.ip', stalled: true }] }, ['c']],
  ['a stream is gone', STAR, { streams: flowing('c.ip') }, ['b']],
  ['a server is silent', STAR, { answered: ['b'] }, ['c']],
  ['a node is off', [follower('b'), offline('c')], { answered: ['b'] }, ['c']],
  ["the source's own server is dead", STAR, { alive: false, streams: [] }, []],
  ['streams come from other addresses', STAR, { streams: flowing('x', 'y') }, []],
  ['a chain is whole', CHAIN, { streams: flowing('b.ip') }, []],
  ['an upstream is silent', CHAIN, { answered: ['c'] }, ['b', 'c']],
  ['two follow each other', [follower('b', 'c'), follower('c', 'b')], {}, ['b', 'c']],
] as const)('who lags when %s', ([, peers, round, lagging]) => {
  expect(lagAfter(peers, round)).toEqual(lagging);
});

test('no one lags for a moment, or while nothing is written', () => {
  expect(lagAfter(STAR, { answered: [] }, LAGGING_ROUNDS - 1)).toEqual([]);
  expect(countMissedRounds({}, STAR, STAR, { wrote: false, alive: true, streams: [], answered: [] })).toEqual(
    {},
  );
});

test('an upstream answers for its follower until that is in sync elsewhere', () => {
  const watch = (more) => listWatched('me', false, [reporting('c', placed('2.1'), more)], ['c']).length;
  expect([watch({ sync: 'parked' }), watch({ sync: 'in-sync', source: 'a' })]).toEqual([1, 0]);
});
