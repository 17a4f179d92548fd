import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { formatDatabaseFile } from '../../../../agents/lib/ovsdb/database-file';
import { checkSet } from '../../../../agents/profiles/ovsdb-set/check-host';
import { specifySet } from '../../../../agents/profiles/ovsdb-set/spec';
import { OvsdbSetParameters } from '../../../../schemas/ovsdb-set-parameters';
import { INVENTORY, INVENTORY_PARAMETERS } from './inventory';

const folder = mkdtempSync(join(tmpdir(), 'baton-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

function write(name: string, content: string | Buffer) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const schemas = write('inventory.ovsschema', JSON.stringify(INVENTORY));

function check(typed: object) {
  const parameters = { ...INVENTORY_PARAMETERS, schemas, files: join(folder, 'new/missing.db'), ...typed };
  checkSet(specifySet(OvsdbSetParameters.parse(parameters), 'inventory'));
}

test('a file may be missing, its own, or what a power cut leaves', () => {
  const own = formatDatabaseFile(INVENTORY);
  expect(() => check({})).not.toThrow();
  for (const content of [own, own.subarray(0, 40), own.subarray(0, 3), '', Buffer.alloc(4096)])
    expect(() => check({ files: write('own.db', content) })).not.toThrow();
});

test.each([
  [5, /^schemas: cannot use .* not installed/, { schemas: join(folder, 'none') }],
  [5, /^schemas: .* it is for Inventory, not Other/, { databases: 'Other' }],
  [5, /^schemas: .* not JSON/, { schemas: write('cut', '{') }],
  [2, /^position_tables: Depot has no column external_ids/, { position_tables: 'Depot' }],
  [
    2,
    /^files: .* holds another database/,
    { files: write('b.db', formatDatabaseFile({ ...INVENTORY, name: 'B' })) },
  ],
  [2, /^files: .* is no OVSDB file/, { files: write('notes', 'my notes') }],
  [2, /^files: .* is no OVSDB file/, { files: folder }],
  [2, /^files: ENOTDIR/, { files: join(schemas, 'x.db') }],
  [2, /^run_dir: /, { run_dir: `/${'x'.repeat(90)}` }],
  [
    2,
    /^ca_cert does not exist/,
    { protocol: 'ssl', private_key: schemas, certificate: schemas, ca_cert: join(folder, 'none') },
  ],
])('exits with %d and says %s', (exit, message, typed) => {
  expect(() => check(typed)).toThrow(
    expect.objectContaining({ exit, message: expect.stringMatching(message) }),
  );
  expect(readFileSync(join(folder, 'notes'), 'utf8')).toBe('my notes');
});
