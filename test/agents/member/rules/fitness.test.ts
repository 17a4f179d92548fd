import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { judgeFitness } from '../../../../agents/member/rules/fitness';
import { reportBackup, reportMaster } from '../../../../agents/member/rules/report';
import { MASTER_SCORE } from '../../../../agents/lib/protocol/successor';
import {
  answering,
  at,
  backup,
  EMPTY,
  floorAt,
  master,
  NEW,
  offline,
  placed,
  reporting,
  serving,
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

describe("on the files of OVN's own agent", () => {
  const banned = (node) => ({ ...offline(node), eligible: false });
  const reserved = { format: 1, term: 1, positions: {}, holders: [] };

  test.for([
    ['this is the last master', 'me', DATA, [reporting('b', DATA)], 'fit'],
    ['another is the last master', 'b', DATA, [reporting('b', DATA)], 'better-copy'],
    [
      'the last master has lost its files',
      'me',
      EMPTY,
      [reporting('b', DATA), reporting('c', DATA)],
      'rival-copies',
    ],
    ['only this copy outlived the last master’s', 'b', DATA, [reporting('b', BLANK)], 'fit'],
    ['the last master is banned', 'b', DATA, [banned('b')], 'awaiting-members'],
    ['the last master is banned, and the rest are empty', 'b', EMPTY, [banned('b')], 'awaiting-members'],
    ['the last master has left the cluster', 'x', DATA, [reporting('b', DATA)], 'rival-copies'],
    ['another has a history', 'me', DATA, [reporting('b', placed('1.0'))], 'rival-copies'],
    [
      'the last master has a history of an earlier life',
      'me',
      placed('1.0'),
      [reporting('b', DATA)],
      'rival-copies',
    ],
  ] as const)('%s', ([, stockMaster, copy, peers, expected]) => {
    expect(verdict({ copy }, { stockMaster, peers })).toBe(expected);
  });

  test('a first promotion that was cut short is taken up again', () => {
    const more = { stockMaster: 'me', floor: reserved, peers: [reporting('b', DATA)] };
    expect(verdict({ copy: placed('1.0') }, more)).toBe('fit');
  });

  test('a last master with one database emptied, as by a failed conversion, is not chosen', () => {
    const observed = backup(
      { copy: DATA },
      { stockMaster: 'me', peers: [reporting('b', DATA)] },
      { copy: BLANK },
    );
    expect(judgeFitness(observed)).toMatchObject({ fit: false, code: 'rival-copies' });
  });

  test('where there is data, at most one member is fit, and it has every database that anyone has', () => {
    const copy = fc.constantFrom(DATA, BLANK, EMPTY);
    const members = fc.array(fc.tuple(copy, copy), { minLength: 1, maxLength: 4 });
    const property = fc.property(members, fc.option(fc.nat(4), { nil: undefined }), (files, last) => {
      const observe = (me, more = {}) =>
        backup({ copy: files[me]![0] }, { node: `n${me}`, ...more }, { copy: files[me]![1] });
      const reports = files.map((_, me) => ({
        node: `n${me}`,
        eligible: true,
        report: reportBackup(observe(me)).report,
      }));
      const stockMaster = last === undefined ? undefined : `n${last}`;
      const fit = files.filter(
        (_, me) => judgeFitness(observe(me, { stockMaster, peers: reports.toSpliced(me, 1) })).fit,
      );
      fc.pre(files.flat().includes(DATA));
      expect(fit.length).toBeLessThanOrEqual(1);
      for (const key of [0, 1].filter((each) => files.some((pair) => pair[each] === DATA)))
        for (const pair of fit) expect(pair[key]).toBe(DATA);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe('among members at one position', () => {
  const now = placed('2.1');
  const a = master('a', now);
  const inSync = reporting('b', now, { sync: 'in-sync' });
  const stand = (own, peers, published = {}) =>
    reportBackup(backup({ copy: now, ...own }, { floor: floorAt('2.1'), peers, published }));
  const score = (own, peers, published?) => Number(stand(own, peers, published).score);

  test('one on the live schema outscores an updated one, whatever else speaks against it', () => {
    expect(score({ fromDisk: true }, [unreachable(a), inSync])).toBeGreaterThan(
      score({ installed: NEW, source: 'a' }, [a]),
    );
  });

  test('one that lost the master first still loses once the master is gone', () => {
    const first = stand({}, [unreachable(a), inSync]);
    const last = stand({}, [unreachable(a), { ...inSync, report: first.report }]);
    expect(score({}, [offline('a')], first)).toBeLessThan(score({}, [offline('a')], last));
    expect(score({ source: 'a' }, [a], first)).toBe(score({ source: 'a' }, [a]));
  });

  test('one whose promote has failed gives way, but moves the schema only after the third time', () => {
    const after = (failedPromotes) =>
      Number(reportBackup(backup({ copy: now }, { floor: floorAt('2.1'), failedPromotes })).score);
    expect(after(1)).toBeLessThan(score({ fromDisk: true }, []));
    expect(after(2)).toBeGreaterThan(score({ installed: NEW }, []));
    expect(after(3)).toBe(0);
  });

  test('one that kept running outscores one that was restarted, unless the position is sealed', () => {
    expect(score({ fromDisk: true }, [])).toBeLessThan(score({}, [unreachable(a), inSync]));
    expect(score({ fromDisk: true, copy: placed('2.2s') }, [])).toBe(score({}, []));
  });
});

test('a floor of a history that no one holds gives way only when its holders are here and all agree', () => {
  const other = placed('9.0', { history: 'x' });
  const against = (peers) => verdict({ copy: other }, { floor: floorAt('2.1', ['a']), peers });
  expect(against([reporting('a', other)])).toBe('fit');
  expect(against([reporting('a', EMPTY)])).toBe('foreign-history');
  expect(against([reporting('b', other), { ...offline('a'), eligible: false }])).toBe('foreign-history');
});

describe('a salvage', () => {
  const stale = placed('1.0');
  const choosing = (node) => ({
    ...floorAt('2.1'),
    salvage: { node, by: 'root', positions: floorAt('1.0').positions },
  });

  test('makes the chosen member fit, and no other', () => {
    expect(verdict({ copy: stale }, { floor: choosing('me'), peers: [answering('b', placed('2.0'))] })).toBe(
      'fit',
    );
    expect(verdict({ copy: placed('2.1') }, { floor: choosing('b'), peers: [reporting('b', stale)] })).toBe(
      'salvage-elsewhere',
    );
  });

  test('lapses when the chosen copy changes or its member goes', () => {
    expect(verdict({ copy: EMPTY }, { floor: choosing('me') })).toBe('no-data');
    expect(verdict({ copy: placed('2.1') }, { floor: choosing('b'), peers: [offline('b')] })).toBe('fit');
  });
});

test('among running members, one is fit exactly if a copy reaches the floor, and none outscores a master', () => {
  const position = fc.tuple(fc.integer({ min: 1, max: 3 }), fc.nat(3));
  const rank = ([term, step]: [number, number]) => term * 10 + step;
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

test('where Pacemaker ignores that there is no quorum, no member offers to be the master', () => {
  const more = { floor: floorAt('2.1'), inquorate: true };
  expect(reportBackup(backup({ copy: placed('2.1') }, more))).toMatchObject({
    score: '-INFINITY',
    report: { unfit: { code: 'no-quorum' } },
  });
  const observed = serving('2.1', [], more);
  expect([reportMaster(observed).score, reportMaster({ ...observed, inquorate: false }).score]).toEqual([
    '-INFINITY',
    MASTER_SCORE,
  ]);
});

test("an earlier life's floor gives way also after a half-dead master has written one seal over it", () => {
  const own = placed('4.1s');
  const against = (seal) => {
    const floor = { ...floorAt('4.0'), positions: { nb: at('2.0', 'earlier'), sb: at(seal) } };
    return verdict({ copy: own }, { floor, peers: [reporting('a', own)] });
  };
  expect(against('4.1s')).toBe('fit');
  expect(against('4.2s')).toBe('below-floor');
});
