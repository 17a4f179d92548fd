import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ObjectSplitter, type Piece } from '../../../../agents/lib/ovsdb/object-splitter';

const text = fc.string({ unit: fc.constantFrom('{', '}', '"', '\\', 'é', '😀', 'a') });
const key = fc.stringMatching(/^[A-Z][\w-]{0,8}$/);
const member = fc.dictionary(key, fc.oneof(text, fc.dictionary(key, text)));

test('finds each member that is an object, however the bytes are cut', () => {
  const property = fc.property(
    fc.dictionary(key, fc.oneof(text, fc.integer(), member)),
    fc.integer({ min: 1, max: 40 }),
    fc.boolean(),
    (object, size, keepsTexts) => {
      const bytes = Buffer.from(JSON.stringify(object));
      const [splitter, reused, pieces] = [new ObjectSplitter(keepsTexts), Buffer.alloc(size), [] as Piece[]];
      for (let at = 0; at < bytes.length; at += size)
        splitter.push(reused.subarray(0, bytes.copy(reused, 0, at, at + size)), (piece) =>
          pieces.push(piece),
        );

      const isObject = (value: unknown) => typeof value === 'object';
      const expected = Object.entries(object)
        .filter(([, value]) => isObject(value))
        .map(([name, value]) => [
          name,
          JSON.stringify(value),
          keepsTexts ? JSON.stringify(value) : '',
          Object.values(value).filter(isObject).length,
        ]);
      expect(
        pieces.map((each) => [
          each.key,
          bytes.toString('utf8', each.start, each.end),
          each.text,
          each.children,
        ]),
      ).toEqual(expected);
    },
  );
  fc.assert(property, { seed: 7047 });
});
