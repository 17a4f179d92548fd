import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compareSchemas } from '../../schemas/compare-schemas';
import { parseSchema, reduceSchema } from '../../schemas/ovsdb-schema';

const RELEASES = join(import.meta.dirname, '../../../shared/ovn-schemas');

const build = (tables: object, version = '1.0.0') => reduceSchema({ name: 'Db', version, tables });
const withColumn = (column: object, table = {}) => build({ T: { columns: { c: column }, ...table } });
const oneOf = (...members: string[]) =>
  withColumn({ type: { key: { type: 'string', enum: ['set', members] } } });
const text = { type: 'string' };
const plain = withColumn(text);

test('two spellings of one schema are identical', () => {
  const newer = withColumn({
    type: { key: { type: 'string', minLength: 0 }, min: 1, max: 1 },
    ephemeral: false,
  });
  expect(compareSchemas([{ older: plain, newer }])).toMatchObject({ identical: true, changes: [] });
  expect(compareSchemas([{ older: oneOf('a', 'b'), newer: oneOf('b', 'a') }]).identical).toBe(true);
});

test.each([
  ['column', build({ T: { columns: { c: text, constructor: text } } })],
  ['table', build({ T: { columns: { c: text } }, toString: { columns: {} } })],
])('only the side that has an extra %s can follow', (what, larger) => {
  expect(compareSchemas([{ older: plain, newer: larger }])).toMatchObject({
    newFollowsOld: true,
    oldFollowsNew: false,
    changes: [{ kind: `${what}-added`, blocksNewFollowingOld: false, blocksOldFollowingNew: true }],
  });
  expect(compareSchemas([{ older: larger, newer: plain }])).toMatchObject({
    newFollowsOld: false,
    oldFollowsNew: true,
    changes: [{ kind: `${what}-removed` }],
  });
});

test.each([
  ['value gains "c"; value loses "a"', oneOf('a', 'b'), oneOf('b', 'c')],
  ['value is now limited to "a"', plain, oneOf('a')],
  ['value type "string" -> "integer"', plain, withColumn({ type: 'integer' })],
  ['value maximum none -> 9', plain, withColumn({ type: { key: { type: 'string', maxLength: 9 } } })],
  ['value type none -> "string"', plain, withColumn({ type: { key: 'string', value: 'string' } })],
  ['fewest elements 1 -> 0', plain, withColumn({ type: { key: 'string', min: 0 } })],
  ['ephemeral false -> true', plain, withColumn({ ...text, ephemeral: true })],
  ['mutable true -> false', plain, withColumn({ ...text, mutable: false })],
])('a changed column blocks both ways: %s', (detail, older, newer) => {
  expect(compareSchemas([{ older, newer }])).toMatchObject({
    newFollowsOld: false,
    oldFollowsNew: false,
    changes: [{ kind: 'column-changed', table: 'T', column: 'c', detail }],
  });
});

test('of a very large enum, only what comes and goes is named', () => {
  const shared = Array.from({ length: 300_000 }, (_, index) => `v${index}`);
  const withOwn = (own: string) =>
    withColumn({ type: { key: { type: 'string', enum: ['set', [...shared, own]] } } });
  expect(compareSchemas([{ older: withOwn('a'), newer: withOwn('b') }]).changes).toMatchObject([
    { kind: 'column-changed', detail: 'value gains "b"; value loses "a"' },
  ]);
});

test.each([
  ['version-changed', build({ T: { columns: { c: text } } }, '0.9.0')],
  ['table-changed', withColumn(text, { indexes: [['c']], maxRows: 1 })],
])('%s blocks nothing', (kind, newer) => {
  expect(compareSchemas([{ older: plain, newer }])).toMatchObject({
    identical: false,
    newFollowsOld: true,
    oldFollowsNew: true,
    changes: [{ kind }],
  });
});

test('one database that cannot follow decides for all', () => {
  const diff = compareSchemas([
    { older: plain, newer: plain },
    { older: plain, newer: oneOf('a') },
  ]);
  expect(diff).toMatchObject({
    newFollowsOld: false,
    databases: [{ newFollowsOld: true }, { newFollowsOld: false }],
  });
});

test.skipIf(!existsSync(RELEASES))("agrees with real servers on OVN's releases (needs ../shared)", () => {
  const rows = readFileSync(join(RELEASES, 'replication.tsv'), 'utf8').trim().split('\n').slice(1);
  const computed = rows.map((row) => {
    const [from = '', to = '', key] = row.split('\t');
    const read = (release: string) =>
      parseSchema(readFileSync(join(RELEASES, release, `ovn-${key}.ovsschema`), 'utf8'));
    const [older, newer] = [read(from), read(to)];
    const { newFollowsOld, oldFollowsNew } = compareSchemas([{ older, newer }]);
    return [from, to, key, older.version, newer.version, newFollowsOld, oldFollowsNew].join('\t');
  });
  expect(rows.length).toBeGreaterThan(40);
  expect(computed).toEqual(rows);
});
