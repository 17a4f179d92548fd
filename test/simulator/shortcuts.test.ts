import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isSameJson, memoize } from './shortcuts';

test('a memoized function gives what the plain one does, also after it has forgotten', () => {
  const spell = (...words: number[]) => words.join('/');
  const memoized = memoize(spell, 5);
  fc.assert(
    fc.property(fc.array(fc.nat(1), { maxLength: 3 }), (words) => {
      expect(memoized(...words)).toBe(spell(...words));
    }),
  );
});

test('isSameJson agrees with a trip through JSON', () => {
  const leaves = [undefined, 0, '0', false, [], [0], {}, { a: undefined }, { a: 0 }, { b: 0 }];
  const values = leaves.flatMap((a) => [{ a }, { a, b: 1 }, { b: 1, a }]);
  const plain = (value: object): unknown => JSON.parse(JSON.stringify(value));
  for (const one of values)
    for (const other of values)
      expect(isSameJson(one, other)).toBe(isDeepStrictEqual(plain(one), plain(other)));
});
