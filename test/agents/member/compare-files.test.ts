import { execFileSync } from 'node:child_process';
import { appendFileSync, copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { Deadline } from '../../../agents/lib/system/deadline';
import { readFork, findLostWrites } from '../../../agents/member/ports/compare-files';
import { withControl } from '../../../agents/lib/ovsdb/control';
import { formatDatabaseFile } from '../../../agents/lib/ovsdb/database-file';
import { withSession } from '../../../agents/lib/ovsdb/json-rpc';
import { transact } from '../../../agents/lib/ovsdb/transact';
import { POSITION_KEY } from '../../../schemas/position';
import { folderForTest, HAS_OVSDB, id, serve } from '../../orchestrator/snapshots/rehearsal/databases';
import { PLACE, SCHEMA, tool } from '../../orchestrator/snapshots/databases';
import { placed } from './rules/build';

const [FIRST, SECOND] = [placed('1.0').record, placed('2.0', { forks: ['1.0'] }).record];
const positioned = (record) => ({ external_ids: ['map', [[POSITION_KEY, JSON.stringify(record)]]] });
const promote = (record) => ({ Global: { [id(0)]: positioned(record) } });
const insert = (number) => ({ Item: { [id(number)]: { name: `item-${number}` } } });
const change = (number, to) => ({ Item: { [id(number)]: { number: to } } });
const remove = (number) => ({ Item: { [id(number)]: null } });
const inserts = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, at) => insert(from + at));
const joined = (...records) => ({
  Global: promote(FIRST).Global,
  Item: Object.assign({}, ...records.map(({ Item }) => Item)),
});

async function weigh(
  old: object[],
  successor: object[],
  { wasMaster = true, later = [insert(999)] as object[] } = {},
) {
  const folder = folderForTest();
  const [file, served] = [join(folder, 'old.db'), { ...PLACE, file: join(folder, 'new.db') }];
  writeFileSync(file, formatDatabaseFile(SCHEMA, ...old));
  writeFileSync(served.file, formatDatabaseFile(SCHEMA, ...successor, promote(SECOND), ...later));
  return findLostWrites(file, served, { fork: await readFork(served, SECOND), wasMaster });
}

const NOTHING = { holds: 'nothing', rows: {} };
const lost = (Item) => ({ holds: 'lost', rows: { Item } });
const UNKNOWN = expect.objectContaining({ holds: 'unknown' });
const SHARED = [promote(FIRST), ...inserts(1, 3)];

test.each([
  ['the same writes', [], NOTHING],
  ['a seal that never arrived', [promote(placed('1.1s').record)], NOTHING],
  ['a row that came and went', [insert(4), remove(4)], NOTHING],
  ['more rows', inserts(4, 6), lost(3)],
  ['a row that changed twice', [change(1, 5), change(1, 6)], lost(1)],
  ['a deletion, which leads back to an earlier state', [remove(3)], lost(1)],
])('an old master with %s', async (_, more, verdict) => {
  const later = [remove(2), change(3, 7)];
  expect(await weigh([...SHARED, ...more], SHARED, { later })).toEqual(verdict);
  // A backup is filled in one transaction.
  expect(await weigh([...SHARED, ...more], [joined(...inserts(1, 3))], { later })).toEqual(verdict);
});

test('a file that ends before the fork holds nothing more, where that can be proved', async () => {
  const upTo = (last) => [promote(FIRST), ...inserts(1, last)];
  for (const last of [300, 299, 295, 200]) expect(await weigh(upTo(last), upTo(300))).toEqual(NOTHING);
  expect(await weigh(upTo(298), upTo(300), { wasMaster: false })).toEqual(NOTHING);
  // Its last record skips the fork.
  const skipping = [...upTo(298), joined(...inserts(299, 302))];
  expect(await weigh(skipping, upTo(300), { wasMaster: false })).toEqual(UNKNOWN);
});

test('what a compaction has hidden is never taken for nothing', async () => {
  expect(await weigh([joined(...inserts(1, 4))], SHARED)).toEqual({ holds: 'unknown', rows: { Item: 2 } });
  expect(await weigh([joined(...inserts(1, 2))], SHARED)).toEqual(UNKNOWN);
  expect(await weigh([joined(...inserts(1, 3), change(3, 1)), remove(3)], SHARED)).toEqual(UNKNOWN);
  expect(await weigh([joined(...inserts(1, 3))], SHARED)).toEqual(NOTHING);
});

test("without the fork, only a file that equals the new copy holds nothing more, and a damaged one can't be told", async () => {
  const folder = folderForTest();
  const [file, served] = [join(folder, 'old.db'), { ...PLACE, file: join(folder, 'new.db') }];
  writeFileSync(file, formatDatabaseFile(SCHEMA, ...SHARED));
  writeFileSync(served.file, formatDatabaseFile(SCHEMA, { ...joined(...inserts(1, 3)), ...promote(SECOND) }));
  const weighing = { fork: await readFork(served, SECOND), wasMaster: true };
  expect(weighing.fork.marks).toEqual([]);
  expect(await findLostWrites(file, served, weighing)).toEqual(NOTHING);
  appendFileSync(served.file, formatDatabaseFile(insert(4)));
  expect(await findLostWrites(file, served, weighing)).toEqual(UNKNOWN);
  writeFileSync(file, readFileSync(file, 'utf8').replace('item-2', 'item-x'));
  await expect(findLostWrites(file, served, weighing)).rejects.toThrow('a bad record comes before good ones');
});

test('a term that was passed over holds nothing more only if nothing was written in it', async () => {
  const folder = folderForTest();
  const [file, served] = [join(folder, 'old.db'), { ...PLACE, file: join(folder, 'new.db') }];
  writeFileSync(served.file, formatDatabaseFile(SCHEMA, ...SHARED, insert(9)));
  const weighAfter = (...records: object[]) => {
    writeFileSync(file, formatDatabaseFile(SCHEMA, ...records));
    return findLostWrites(file, served, { wasMaster: false, ownTerm: SECOND.at.tag });
  };
  expect(await weighAfter(...SHARED, promote(SECOND))).toEqual(NOTHING);
  expect(await weighAfter(...SHARED, promote(SECOND), remove(1))).toEqual(UNKNOWN);
  expect(await weighAfter({ ...joined(insert(1)), ...promote(SECOND) })).toEqual(UNKNOWN);
});

test('a digest keeps its spelling, since members of different versions compare them', async () => {
  const served = { ...PLACE, file: join(folderForTest(), 'new.db') };
  writeFileSync(served.file, formatDatabaseFile(SCHEMA, joined(insert(1)), promote(SECOND)));
  expect(await readFork(served, SECOND)).toMatchInlineSnapshot(`
    {
      "marks": [
        [
          0,
          "4hp0euelac36",
        ],
      ],
      "tag": "t2",
    }
  `);
});

describe.skipIf(!HAS_OVSDB)('with ovsdb-server', () => {
  test('just the writes that replication missed are counted', async () => {
    const deadline = Deadline.after(50_000);
    const start = async (...records: object[]) => {
      const folder = folderForTest();
      const file = join(folder, 'test.db');
      writeFileSync(file, formatDatabaseFile(SCHEMA, ...records));
      const path = await serve(folder, file);
      const run = (operation) =>
        withSession({ path }, deadline, (session) => transact(session, 'Test', [operation], deadline));
      return { ...PLACE, file, path, run, control: join(folder, 'db.ctl') };
    };
    const [master, backup] = [await start(...SHARED), await start()];
    const tell = (...words: string[]) => execFileSync('ovs-appctl', ['-t', backup.control, ...words]);
    const holds = (text) =>
      vi.waitFor(() => expect(readFileSync(backup.file, 'utf8')).toContain(text), 20_000);
    tell('ovsdb-server/set-active-ovsdb-server', `unix:${master.path}`);
    tell('ovsdb-server/connect-active-ovsdb-server');
    await holds('item-3');
    const label = (number, value) => ({
      op: 'update',
      table: 'Item',
      where: [['name', '==', `item-${number}`]],
      row: { external_ids: ['map', [['k', value]]] },
    });
    for (const value of ['a', 'b', 'arrived']) await master.run(label(1, value));
    await holds('arrived');
    tell('ovsdb-server/disconnect-active-ovsdb-server');
    const idle = `${master.file}.idle`;
    copyFileSync(master.file, idle);

    await master.run(label(2, 'lost'));
    await master.run({ op: 'delete', table: 'Item', where: [['name', '==', 'item-3']] });
    await backup.run({ op: 'update', table: 'Global', where: [], row: positioned(SECOND) });
    await backup.run(label(1, 'overwritten'));
    const weighing = { fork: await readFork(backup, SECOND), wasMaster: true };
    await withControl(backup.control, deadline, (server) => server.compact('Test'));
    expect(await findLostWrites(master.file, backup, weighing)).toEqual(lost(2));
    expect(await findLostWrites(idle, backup, weighing)).toEqual(NOTHING);
    tool('compact', idle);
    expect(await findLostWrites(idle, backup, weighing)).toEqual(NOTHING);
  });
});
