import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { judgeFitness } from '../../../../agents/member/decide/fitness';
import { reportBackup } from '../../../../agents/member/decide/report';
import { MASTER_SCORE } from '../../../../agents/member/decide/score';
import {
  answering,
  backup,
  EMPTY,
  floorAt,
  master,
  NEW,
  offline,
  placed,
  reporting,
  unreachable,
} from './build';

const DATA = { kind: 'unplaced', hasContent: true } as const;
const BLANK = { kind: 'unplaced', hasContent: false } as const;

function verdict(own, more) {
  const fitness = judgeFitness(backup(own, more));
  return fitness.fit ? (fitness.catchUp.sb ?? 'fit') : fitness.code;
}

describe('with a floor at 2.1', () => {
  test.for([
    ['a survivor that holds it', { copy: placed('2.1') }, [offline('a')], 'fit'],
    ['a copy beyond it', { copy: placed('3.0') }, [], 'fit'],
    ['a previous file that holds it', { previous: placed('2.1') }, [], 'fit'],
    ['a stale copy', { copy: placed('2.0') }, [offline('a')], 'below-floor'],
    ['a stale copy beside the master', { copy: placed('2.0') }, [master('a', placed('2.1'))], 'below-floor'],
    [
      'a stale copy that can catch up',
      { copy: placed('1.4s') },
      [answering('b', placed('2.0')), answering('c', placed('2.1'))],
      'c',
    ],
    ['a holder behind a reachable member', { copy: placed('2.1') }, [answering('b', placed('2.2'))], 'b'],
    [
      'a holder behind an unreachable member',
      { copy: placed('2.1') },
      [unreachable(reporting('b', placed('2.2')))],
      'better-copy',
    ],
    [
      'a holder behind a dead master',
      { copy: placed('2.1') },
      [unreachable(master('a', placed('2.2')))],
      'fit',
    ],
    ['an empty disk', { copy: EMPTY }, [answering('b', placed('2.1'))], 'no-data'],
    ['a file from before Baton', { copy: DATA }, [], 'no-data'],
    ['a foreign file', { copy: placed('9.0', { history: 'x' }) }, [], 'foreign-history'],
  ] as const)('%s', ([, own, peers, expected]) => {
    expect(verdict(own, { floor: floorAt('2.1'), peers })).toBe(expected);
  });
});

describe('with no floor', () => {
  test.for([
    ['everyone is empty', EMPTY, [reporting('b', BLANK)], 'fit'],
    ['a member is offline', EMPTY, [reporting('b', EMPTY), offline('c')], 'awaiting-members'],
    ['a member is stopped', EMPTY, [reporting('b', EMPTY, { role: 'stopped' })], 'awaiting-members'],
    ['a node is banned', EMPTY, [{ ...offline('c'), eligible: false }], 'fit'],
    ['only this member has data', DATA, [reporting('b', BLANK)], 'fit'],
    ['only another has data', BLANK, [reporting('b', DATA)], 'no-data'],
    ['two have data', DATA, [reporting('b', DATA)], 'rival-copies'],
    ['data with a position and without', placed('1.0'), [reporting('b', DATA)], 'rival-copies'],
    ['two histories', placed('1.0'), [reporting('b', placed('1.0', { history: 'x' }))], 'rival-copies'],
    ['this is the best copy', placed('2.0'), [reporting('b', placed('1.0'))], 'fit'],
    ['another is the best copy', placed('1.0'), [reporting('b', placed('2.0'))], 'below-floor'],
  ] as const)('%s', ([, copy, peers, expected]) => {
    expect(verdict({ copy }, { peers })).toBe(expected);
  });

  test('clone-max says how many members there are to wait for', () => {
    expect(verdict({}, { cloneMax: 2, peers: [reporting('b', EMPTY), offline('c')] })).toBe('fit');
  });
});

test('a member on the live schema outscores an updated one, even if it was the first to miss the master', () => {
  const score = (own, peer) =>
    Number(
      reportBackup(backup({ copy: placed('2.1'), ...own }, { floor: floorAt('2.1'), peers: [peer] })).score,
    );
  const a = master('a', placed('2.1'));
  expect(score({}, unreachable(a))).toBeGreaterThan(score({ installed: NEW, source: 'a' }, a));
  expect(score({ source: 'a' }, a)).toBeGreaterThan(score({}, unreachable(a)));
});

test('among running members, one is fit exactly if a copy reaches the floor, and none outscores a master', () => {
  const position = fc.tuple(fc.integer({ min: 1, max: 3 }), fc.nat(3));
  const rank = ([term, step]) => term * 10 + step;
  fc.assert(
    fc.property(
      position,
      fc.array(position, { minLength: 1, maxLength: 5 }),
      fc.infiniteStream(fc.boolean()),
      (floor, copies, links) => {
        const standings = copies.map((own, me) => {
          const others = copies
            .map((copy, index) => ({ copy, index, linked: links.next().value }))
            .filter(({ index }) => index !== me);
          const peers = others.map(({ copy, index, linked }) =>
            (linked ? (peer) => peer : unreachable)(answering(`n${index}`, placed(copy.join('.')))),
          );
          const { score } = reportBackup(
            backup({ copy: placed(own.join('.')) }, { floor: floorAt(floor.join('.')), peers }),
          );
          const within = Math.max(
            rank(own),
            ...others.filter(({ linked }) => linked).map(({ copy }) => rank(copy)),
          );
          return { score, within };
        });
        const fit = standings.filter(({ score }) => score !== '-INFINITY');
        const best = Math.max(...copies.map(rank));
        expect(fit.length > 0).toBe(best >= rank(floor));
        for (const { score, within } of fit) {
          expect(within).toBe(best);
          expect(Number(score)).toBeLessThan(Number(MASTER_SCORE));
        }
      },
    ),
    { seed: 6, numRuns: 2000 },
  );
});
