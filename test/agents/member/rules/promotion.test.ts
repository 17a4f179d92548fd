import { describe, expect, test } from 'vitest';
import { nextPromoteStep } from '../../../../agents/member/rules/promotion';
import { decideSchemaMove, hashSchemaSet } from '../../../../agents/lib/protocol/schema-move';
import { answering, backup, busy, floorAt, master, NEW, OLD, placed } from './build';

const sealed = placed('2.2s');
const a = answering('a', sealed);

test.for([
  ['parked on the seal', { copy: sealed }, [a], { kind: 'take-over', term: 3 }],
  ['still following', { copy: sealed, source: 'a' }, [a], { kind: 'park' }],
  ['short of the seal', { copy: placed('2.1') }, [a], { kind: 'copy', source: 'a' }],
  ['short of the seal on a dead stream', { copy: placed('2.1'), source: 'a' }, [a], { kind: 'park' }],
  ['catching up', { previous: placed('2.1'), source: 'a' }, [a], { kind: 'wait' }],
  ['catching up from a busy source', { previous: placed('2.1'), source: 'a' }, [busy(a)], { kind: 'wait' }],
  [
    'short of a seal that is out of reach',
    { copy: placed('2.1') },
    [],
    { kind: 'refuse', code: 'below-floor' },
  ],
  [
    'beside a master',
    { copy: sealed },
    [master('a', placed('3.0'))],
    { kind: 'refuse', code: 'rival-master' },
  ],
] as const)('promoting a member %s', ([, own, peers, step]) => {
  expect(nextPromoteStep(backup(own, { floor: floorAt('2.2s'), peers: [...peers] }))).toMatchObject(step);
});

test('a term is never used twice', () => {
  const floor = { ...floorAt('2.2s'), term: 7 };
  expect(nextPromoteStep(backup({ copy: sealed }, { floor }))).toEqual({ kind: 'take-over', term: 8 });
});

describe('the schema moves only forwards', () => {
  const version = (text) => ({ version: text, hash: `h${text}` });
  const move = (nb, sb, more = {}) => {
    const decided = decideSchemaMove(backup({ copy: sealed, ...nb }, more, sb));
    return decided.kind === 'stay' ? decided.code : decided.kind;
  };

  test.for([
    ['the same schemas', {}, {}, 'same'],
    ['one newer', {}, { installed: NEW }, 'convert'],
    ['other content under the same version', {}, { installed: { ...OLD, hash: 'patched' } }, 'convert'],
    [
      'one up and one down',
      { installed: NEW },
      { live: version('20.31.0'), installed: version('20.27.4') },
      'convert',
    ],
    ['versions compared as numbers', {}, { live: version('7.9.0'), installed: version('7.11.0') }, 'convert'],
    ['all down', { live: NEW }, { live: NEW }, 'older'],
    ['one missing', { installed: NEW }, { installed: undefined }, 'no-installed-schema'],
  ] as const)('%s', ([, nb, sb, expected]) => {
    expect(move(nb, sb)).toBe(expected);
  });

  test('never to a set that the data has left, whatever its versions', () => {
    const schemas = [hashSchemaSet(backup({ installed: NEW }).databases, 'installed')];
    expect(move({ installed: NEW, copy: placed('3.0', { schemas }) }, {})).toBe('left-before');
  });

  test("an operator's consent allows just the move that it names", () => {
    const { databases } = backup({ installed: NEW });
    const [from, to] = [hashSchemaSet(databases, 'live'), hashSchemaSet(databases, 'installed')];
    const left = { installed: NEW, copy: { ...sealed, record: { ...sealed.record, schemas: [from, to] } } };
    const given = (kind, more = {}) => ({ consent: { format: 1, kind, from, to, by: 'ada', ...more } });
    expect(move(left)).toBe('left-before');
    expect(move(left, {}, given('move'))).toEqual(move({ installed: NEW }));
    expect(move(left, {}, { ...given('move'), upgrade: 'manual' })).toEqual(move({ installed: NEW }));
    expect(move(left, {}, given('redo'))).toEqual(move({ installed: NEW }));
    expect(move(left, {}, { ...given('redo'), upgrade: 'manual' })).toBe('manual');
    expect(move(left, {}, given('move', { from: 'other' }))).toBe('left-before');
    expect(move(left, {}, given('move', { to: 'other' }))).toBe('left-before');
  });

  test('not by itself with schema_upgrade=manual', () => {
    expect(move({ installed: NEW }, {}, { upgrade: 'manual' })).toBe('manual');
  });
});
