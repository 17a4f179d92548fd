import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { afterAll, expect, test } from 'vitest';
import { readPairs, readSchemaStream } from '../../../../orchestrator/core/schemas/files';

const folder = mkdtempSync(join(tmpdir(), 'baton-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

function write(name: string, content: string | Buffer): string {
  const file = join(folder, name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  return file;
}

const schema = (name: string, version = '1.0.0') => JSON.stringify({ name, version, tables: {} });
const nb = write('old/ovn-nb.ovsschema', schema('OVN_Northbound'));
write('old/ovn-sb.ovsschema', schema('OVN_Southbound'));
write('new/ovn-nb.ovsschema', schema('OVN_Northbound', '2.0.0'));
const newSb = write('new/ovn-sb.ovsschema', schema('OVN_Southbound', '3.0.0'));

async function listPairs(older: string, newer: string) {
  return (await readPairs(older, newer)).map(
    (pair) => `${pair.older.name} ${pair.older.version} ${pair.newer.version}`,
  );
}

test('pairs folders by database, and a file with its like in a folder', async () => {
  expect(await listPairs(dirname(nb), dirname(newSb))).toEqual([
    'OVN_Northbound 1.0.0 2.0.0',
    'OVN_Southbound 1.0.0 3.0.0',
  ]);
  expect(await listPairs(dirname(nb), newSb)).toEqual(['OVN_Southbound 1.0.0 3.0.0']);
  expect(await listPairs(newSb, dirname(nb))).toEqual(['OVN_Southbound 3.0.0 1.0.0']);
});

test("pairs other schemas than OVN's by their files' names, or as a resource lists them", async () => {
  const own = write('own1/depot.ovsschema', schema('Depot'));
  const newer = dirname(write('own2/depot.ovsschema', schema('Depot', '2.0.0')));
  expect(await listPairs(dirname(own), newer)).toEqual(['Depot 1.0.0 2.0.0']);
  expect(await listPairs(own, newer)).toEqual(['Depot 1.0.0 2.0.0']);

  write('old/depot.ovsschema', schema('Depot'));
  const pairs = await readPairs(dirname(nb), newer, [
    { name: 'Depot', schemaFile: '/usr/share/depot.ovsschema' },
  ]);
  expect(pairs.map((pair) => pair.newer.version)).toEqual(['2.0.0']);
});

test.each(['utf8', 'utf16le'] as const)('reads %s with a byte order mark', async (encoding) => {
  const file = write(encoding, Buffer.from(`\uFEFF${schema('OVN_Northbound')}\r\n`, encoding));
  expect(await listPairs(nb, file)).toEqual(['OVN_Northbound 1.0.0 1.0.0']);
});

test.each([
  ['no such file', join(folder, 'missing')],
  ['ovn-nb.ovsschema: no such file', folder],
  ['not JSON', write('cut', '{"name":')],
  ['not an OVSDB schema: tables', write('package.json', '{"name":"x"}')],
  ['a database, not a schema', write('ovnnb_db.db', 'OVSDB JSON 2 0\n{}')],
  ['too large', write('large', ' '.repeat(5 * 2 ** 20))],
  ['different databases', newSb],
])('says: %s', async (message, path) => {
  await expect(readPairs(nb, path)).rejects.toMatchObject({
    exit: 2,
    message: expect.stringContaining(message),
  });
});

test('reads schemas that follow one another, up to a limit', async () => {
  const read = (text: string) => readSchemaStream(Readable.from([Buffer.from(text)]), 'the input');
  const found = await read(`${schema('A')}\r\n${schema('B')}\n`);
  expect(found.map((each) => each.schema.name)).toEqual(['A', 'B']);
  await expect(read('nonsense')).rejects.toMatchObject({ exit: 2, message: 'the input: not JSON' });
  await expect(read(' '.repeat(5 << 20))).rejects.toThrow('too large');
});
