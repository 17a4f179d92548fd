import { expect, test } from 'vitest';
import { intersectSchemas } from '../../schemas/common-schema';

const TEXT = { type: 'string' };
const to = (refTable, refType = 'strong') => ({
  type: { key: { type: 'uuid', refTable, refType }, min: 0, max: 1 },
});
const schema = (columns, tables = {}) => ({
  name: 'Db',
  version: '1.0.0',
  tables: { Root: { isRoot: true, columns: { a: TEXT, ...columns } }, ...tables },
});
const leaf = (isRoot = false) => ({ Leaf: { isRoot, columns: { a: TEXT } } });

test('keeps what both have, with the new types, and no index on what is gone', () => {
  const long = { type: { key: { type: 'string', maxLength: 9 } } };
  const next = schema({ a: long, added: TEXT }, leaf());
  Object.assign(next.tables.Root, { indexes: [['added']] });
  expect(intersectSchemas(schema({ dropped: TEXT }), next)).toEqual(schema({ a: long }));
});

test.for([
  ['drops rows of Leaf', schema({ b: to('Leaf') }, leaf()), schema({}, leaf())],
  ['drops rows of Leaf', schema({ b: to('Leaf') }, leaf()), schema({ b: to('Leaf', 'weak') }, leaf())],
  ['drops rows of Leaf', schema({}, leaf(true)), schema({}, leaf())],
  ['Leaf keeps none of its columns', schema({}, leaf()), schema({}, { Leaf: { columns: { b: TEXT } } })],
  ['Root.b refers to a new table', schema({ b: to('Root') }), schema({ b: to('Leaf') }, leaf())],
] as const)('refuses where following could give other rows than converting: %s', ([why, old, next]) => {
  expect(() => intersectSchemas(old, next)).toThrow(why);
});
