import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatDatabaseFile } from '../../../../agents/lib/ovsdb/database-file';
import { Damage } from '../../../../agents/lib/ovsdb/records';
import { scanDatabase } from '../../../../orchestrator/snapshots/files/scan';
import { verifyLoads, appendPosition } from '../../../../orchestrator/snapshots/files/position';
import { POSITION_KEY } from '../../../../schemas/position';
import { folderForTest, HAS_OVSDB, id } from '../rehearsal/databases';
import { buildRecord, chunksOf, cut, PLACE, positioned, SCHEMA, selectAll, tool } from '../databases';

const scan = (chunks: Iterable<Buffer>) => scanDatabase(Readable.from(chunks), PLACE);

const FILE = formatDatabaseFile(
  SCHEMA,
  { Global: { [id(0)]: positioned('1.0', ['owner', 'ünï "}{" \\']) } },
  { Item: { [id(1)]: { name: '"Global":{' } }, _comment: '"_is_diff":true' },
  { Global: { [id(0)]: positioned('2.3', ['owner', 'ünï "}{" \\']) }, _comment: '"_is_diff":true }' },
);

test('the last position is found, wherever the chunks end', async () => {
  for (const size of [1, 2, 7, 64, FILE.length]) {
    const found = await scan(cut(FILE, size));
    expect(found).toMatchObject({ bytes: FILE.length, wholeBytes: FILE.length, record: buildRecord('2.3') });
    expect(found.row!.map.get('owner')).toBe('ünï "}{" \\');
  }
});

test.each([
  [{ _date: 7 }, 7],
  [{ _date: 7, _comment: 'ovn-nbctl: ls-add compacted by ovsdb-tool' }, 7],
  [{ _date: 7, _comment: 'compacting database online' }, undefined],
  [{}, undefined],
])('after the record %j, the last write was at %s', async (record, lastWrite) => {
  expect((await scan([FILE, formatDatabaseFile({ _date: 5 }, record)])).lastWrite).toBe(lastWrite);
});

test('a copy that was wiped has no position', async () => {
  const wiped = Buffer.concat([FILE, formatDatabaseFile({ Global: { [id(0)]: null } })]);
  expect(await scan([wiped])).toMatchObject({ row: undefined, record: undefined });
});

test('no changed byte passes for a whole file', async () => {
  const change = fc.asyncProperty(
    fc.nat(FILE.length - 1),
    fc.integer({ min: 1, max: 255 }),
    async (at, mask) => {
      const bytes = Buffer.from(FILE);
      bytes[at]! ^= mask;
      const found = await scan([bytes]).catch((error: unknown) => error as Damage);
      expect(found instanceof Damage || found.wholeBytes < found.bytes).toBe(true);
    },
  );
  await fc.assert(change, { seed: 7, numRuns: 500 });
});

test.each([
  ['', 'it is empty'],
  ['OVSDB JSON 900', 'it ends before its schema does'],
  [`OVSDB CLUSTER 2 ${'0'.repeat(40)}\n{}`, 'no record of a standalone OVSDB file'],
  ['x'.repeat(1000), 'no record of a standalone OVSDB file'],
])('%j is no database', async (text, why) => {
  await expect(scan([Buffer.from(text)])).rejects.toThrow(why);
});

describe.skipIf(!HAS_OVSDB)('with ovsdb-tool', () => {
  const write = (bytes: Buffer) => {
    const file = join(folderForTest(), 'test.db');
    writeFileSync(file, bytes);
    return file;
  };

  test('its diffs are read as it reads them', async () => {
    const file = write(FILE);
    for (const pairs of [
      [
        [POSITION_KEY, 'a'],
        ['b', '1'],
      ],
      [
        [POSITION_KEY, 'a'],
        ['b', '2'],
        ['c', '3'],
      ],
      [
        [POSITION_KEY, 'z'],
        ['c', '3'],
      ],
      [['c', '3']],
    ]) {
      const update = { op: 'update', table: 'Global', where: [], row: { external_ids: ['map', pairs] } };
      tool('transact', file, JSON.stringify(['Test', update]));
      expect([...(await scan(chunksOf(file))).row!.map].sort()).toEqual(pairs.toSorted());
    }
    expect(readFileSync(file, 'utf8')).toContain('"_is_diff":true');
  });

  test.each([
    ['a whole file', FILE],
    ['a file that lost its tail', FILE.subarray(0, -9)],
    ['a file with no global row', formatDatabaseFile(SCHEMA, { Item: { [id(1)]: { name: '"Global":{' } } })],
  ])('a stamp gives %s a new position, and keeps its rows', async (_, bytes) => {
    const file = write(bytes);
    const [before, record] = [await scan([bytes]), buildRecord('anew:9.0')];
    await appendPosition(file, before, PLACE, record);
    await verifyLoads(file, before, PLACE, record);
    const after = await scan(chunksOf(file));
    expect(after.record).toEqual(record);
    expect(after.row!.map.get('owner')).toBe(before.row?.map.get('owner'));
    expect(JSON.parse(selectAll(file, 'Item', ['_uuid', 'name']))[0].rows).toEqual([
      { _uuid: ['uuid', id(1)], name: '"Global":{' },
    ]);
  });

  test.each([
    [{ Item: { [id(2)]: { name: '"Global":{' } } }, 'its rows break an index'],
    [{ Missing: { [id(2)]: {} } }, 'ovsdb-tool cannot load it'],
  ])('a file whose checksums hold but whose rows do not is found out', async (transaction, why) => {
    const bytes = Buffer.concat([FILE, formatDatabaseFile(transaction)]);
    const [file, found, record] = [write(bytes), await scan([bytes]), buildRecord('anew:9.0')];
    await appendPosition(file, found, PLACE, record);
    await expect(verifyLoads(file, found, PLACE, record)).rejects.toThrow(why);
  });
});
