import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { readSchemaText } from '../../orchestrator/core/schemas/files';
import { formatJson } from '../../schemas/json';
import { hasProgram } from '../orchestrator/cli/terminal/pty';
import { hasReleases, releaseFolder } from '../shared-data';

const folder = mkdtempSync(join(tmpdir(), 'baton-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

const schema = (more = {}) => ({ name: 'Db', version: '1.0.0', tables: {}, ...more });
const table = (more = {}) => schema({ tables: { T: { columns: { a: { type: 'string' } }, ...more } } });
const column = (a) => table({ columns: { a } });
const type = (more) => column({ type: { key: 'string', ...more } });
const base = (name, more = {}) => type({ key: { type: name, ...more } });
const UUID = '0a000000-0000-4000-8000-00000000000f';

const WRONG: [string, object][] = [
  ['tables.T has an index on "b", which is no column', table({ indexes: [['a', 'b']] })],
  ['"constructor", which is no column', table({ indexes: [['constructor']] })],
  ['an index with no column', table({ indexes: [[]] })],
  ['names a column twice', table({ indexes: [['a', 'a']] })],
  ['"_version", which is ephemeral', table({ indexes: [['_version']] })],
  ['"a", which is ephemeral', table({ columns: { a: { type: 'real', ephemeral: true } }, indexes: [['a']] })],
  ['the schema has "comment"', schema({ comment: '' })],
  ['name cannot be "a-b"', schema({ name: 'a-b' })],
  ['version must be like 1.2.3', schema({ version: '1.2' })],
  ['version must be like 1.2.3', schema({ version: '' })],
  ['cksum must be a string', schema({ cksum: 1 })],
  ['tables has the name "_T"', schema({ tables: { _T: { columns: { a: { type: 'real' } } } } })],
  ['tables has the name "__proto__"', schema({ tables: { ['__proto__']: 1 } })],
  ['columns has the name "1a"', table({ columns: { '1a': { type: 'real' } } })],
  ['columns has the name "_uuid"', table({ columns: { _uuid: { type: 'uuid' } } })],
  ['tables.T has no column', table({ columns: {} })],
  ['tables.T has "index"', table({ index: [['a']] })],
  ['maxRows must be at least 1', table({ maxRows: 0 })],
  ['mutable must be true or false', table({ mutable: 'no' })],
  ['columns.a has "min"', column({ type: 'string', min: 0 })],
  ['a.type has "refTable"', type({ refTable: 'T' })],
  ['min must be 0 or 1', type({ min: 2, max: 3 })],
  ['min must be 0 or 1', type({ min: -1 })],
  ['max must be "unlimited", or from 1', type({ min: 0, max: 0 })],
  ['max must be "unlimited", or from 1', type({ max: 2 ** 32 - 1 })],
  ['key refers to "U", which is no table', base('uuid', { refTable: 'U' })],
  ['value refers to "toString"', type({ value: { type: 'uuid', refTable: 'toString' } })],
  ['has "refType"', base('uuid', { refType: 'weak' })],
  ['has "refTable"', base('string', { refTable: 'T' })],
  ['has "maxLength"', base('integer', { maxLength: 1 })],
  ['has "minInteger"', base('integer', { enum: 1, minInteger: 1 })],
  ['a minInteger above its maxInteger', base('integer', { minInteger: 2, maxInteger: 1 })],
  ['a minReal above its maxReal', base('real', { minReal: 0.2, maxReal: 0.1 })],
  ['a minLength above its maxLength', base('string', { minLength: 2, maxLength: 1 })],
  ['minInteger cannot be 0.5', base('integer', { minInteger: 0.5 })],
  ['maxInteger cannot be 9223372036854775808', base('integer', { maxInteger: 2n ** 63n })],
  ['minLength cannot be -1', base('string', { minLength: -1 })],
  ['maxLength cannot be 4294967296', base('string', { maxLength: 2 ** 32 })],
  ['enum is empty', base('string', { enum: ['set', []] })],
  ['has "a" twice', base('string', { enum: ['set', ['a', 'a']] })],
  ['twice', base('uuid', { enum: ['set', [UUID, UUID.toUpperCase()].map((id) => ['uuid', id])] })],
  ['has 1, which is no string', base('string', { enum: ['set', ['a', 1]] })],
  ['has ["a","b"], which is no string', base('string', { enum: ['a', 'b'] })],
  ['has null, which is no real', base('real', { enum: null })],
  ['which is no string', base('string', { enum: 'a\0' })],
  ['which is no integer', base('integer', { enum: 1.5 })],
  ['which is no boolean', base('boolean', { enum: 'true' })],
  ['which is no uuid', base('uuid', { enum: ['uuid', 'abc'] })],
];

const RIGHT = [
  schema({ name: '_Server', version: undefined, cksum: 'any' }),
  table({ indexes: [['a', '_uuid'], ['a'], ['a']], mutable: false, maxRows: 2 ** 40 }),
  type({ min: 0, max: 2 ** 32 - 2, value: 'uuid' }),
  base('uuid', { refTable: 'T', refType: 'weak' }),
  base('uuid', { enum: ['uuid', UUID] }),
  base('integer', { minInteger: -(2n ** 63n), maxInteger: 2n ** 63n - 1n }),
  base('real', { enum: ['set', [1, 1.5]] }),
  base('string', { enum: 'set' }),
  base('string', { enum: ['set', ['a', 'A', '😀']] }),
  base('string', { minLength: 0, maxLength: 2 ** 32 - 1 }),
];

function write(json: object): string {
  const file = join(folder, 'db.ovsschema');
  writeFileSync(file, formatJson(json));
  return file;
}

test.each(WRONG)('says: %s', async (message, json) => {
  await expect(readSchemaText(write(json))).rejects.toMatchObject({
    exit: 2,
    message: expect.stringContaining(message),
  });
});

test.each(RIGHT)('takes an unusual schema: %#', async (json) => {
  expect((await readSchemaText(write(json))).schema.name).toBe(json.name);
});

describe.skipIf(!hasProgram('ovsdb-tool'))('ovsdb-tool', () => {
  const accepts = (json: object) => spawnSync('ovsdb-tool', ['schema-name', write(json)]).status === 0;

  test('rejects the same', () => expect(WRONG.filter(([, json]) => accepts(json))).toEqual([]));
  test('takes the same', () => expect(RIGHT.filter((json) => !accepts(json))).toEqual([]));
});

test.skipIf(!hasReleases)('takes every schema that OVN has released', async () => {
  const files = readdirSync(releaseFolder(''), { recursive: true, encoding: 'utf8' });
  const schemas = files.filter((file) => file.endsWith('.ovsschema'));
  const read = await Promise.all(schemas.map((file) => readSchemaText(releaseFolder(file))));
  expect(new Set(read.map(({ schema }) => schema.name))).toEqual(
    new Set(['OVN_Northbound', 'OVN_Southbound']),
  );
});
