import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JsonScanner } from '../../../../agents/lib/ovsdb/json-stream';

const text = fc.string({ unit: fc.constantFrom('{', '}', '"', '\\', 'é', '😀', 'a') });
const key = fc.stringMatching(/^[A-Z][\w-]{0,8}$/);
const member = fc.dictionary(key, fc.oneof(text, fc.constant(null), fc.dictionary(key, text)));

const isObject = (value: unknown) => typeof value === 'object';

function scan(bytes: Buffer, size: number, depth: number) {
  const found = { members: [] as string[][], texts: new Map<string, Buffer[]>(), outlines: [] as string[] };
  const scanner = new JsonScanner({
    depth,
    text: ([name], chunk, start, end) =>
      found.texts.set(name!, [...(found.texts.get(name!) ?? []), Buffer.from(chunk.subarray(start, end))]),
    member: (path, start, end) => found.members.push([...path, bytes.toString('utf8', start, end)]),
    end: (outline) => found.outlines.push(outline),
  });
  const reused = Buffer.alloc(size);
  for (let at = 0; at < bytes.length; at += size)
    scanner.push(reused.subarray(0, bytes.copy(reused, 0, at, at + size)));
  return found;
}

/** The inner objects and nulls down to `depth`, in the order in which they end. */
const listMembers = (object, depth: number): string[][] =>
  Object.entries(depth > 0 ? (object ?? {}) : {})
    .filter(([, value]) => isObject(value))
    .flatMap(([name, value]) => [
      ...listMembers(value, depth - 1).map((inner) => [name, ...inner]),
      [name, value === null ? '' : JSON.stringify(value)],
    ]);

test('finds each member that is an object, however the bytes are cut', () => {
  const property = fc.property(
    fc.dictionary(key, fc.oneof(text, fc.integer(), member)),
    fc.integer({ min: 1, max: 40 }),
    fc.integer({ min: 1, max: 3 }),
    (object, size, depth) => {
      const { members, texts, outlines } = scan(Buffer.from(JSON.stringify(object)), size, depth);
      expect(members).toEqual(listMembers(object, depth));
      expect([...texts].map(([name, pieces]) => [name, Buffer.concat(pieces).toString()])).toEqual(
        listMembers(object, 1),
      );
      expect(outlines).toEqual([
        JSON.stringify(object, (name, value) => (name && isObject(value) ? {} : value)),
      ]);
    },
  );
  fc.assert(property, { seed: 7047 });
});

test.each(['}', '{}[]', `{"_comment":"${'x'.repeat(2 << 20)}"}`])(
  'refuses what OVSDB never writes (%#)',
  (json) => {
    expect(() => scan(Buffer.from(json), 65_536, 1)).toThrow("this is not OVSDB's JSON");
  },
);
