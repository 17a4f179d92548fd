import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Deadline } from '../../../../agents/lib/system/deadline';
import { compareRows } from '../../../../agents/lib/ovsdb/compare-rows';
import { formatDatabaseFile } from '../../../../agents/lib/ovsdb/database-file';
import { withSession } from '../../../../agents/lib/ovsdb/json-rpc';
import { Replay } from '../../../../agents/lib/ovsdb/replay';
import { transact } from '../../../../agents/lib/ovsdb/transact';
import {
  buildSchema,
  folderForTest,
  HAS_OVSDB,
  id,
  IDS,
  serve,
} from '../../../orchestrator/snapshots/rehearsal/databases';
import { PLACE, positioned, selectAll } from '../../../orchestrator/snapshots/databases';

const COLUMNS = {
  name: { type: 'string' },
  number: { type: 'integer' },
  maybe: { type: { key: 'string', min: 0, max: 1 } },
  tags: { type: { key: 'string', min: 0, max: 'unlimited' } },
  some: { type: { key: 'string', min: 1, max: 'unlimited' } },
  pairs: IDS,
  passing: { type: 'string', ephemeral: true },
};
const SCHEMA = buildSchema({ Item: { isRoot: true, columns: COLUMNS } });

function write(...records: [unknown, ...unknown[]]) {
  const file = join(folderForTest(), 'test.db');
  writeFileSync(file, formatDatabaseFile(...records));
  return file;
}

const compare = (a: string, b: string) =>
  Replay.use(a, undefined, (first) =>
    Replay.use(b, undefined, async (second) => {
      const found: string[] = [];
      for await (const each of compareRows(first, second, PLACE))
        found.push(
          `${each.table} ${Number(each.uuid.slice(-12))} ${each.columns.join() || (each.a ? 'a' : 'b')}`,
        );
      return found;
    }),
  );

test('rows differ by what they hold, however it was written, and never by the position', async () => {
  const a = write(
    SCHEMA,
    {
      Global: { [id(0)]: positioned('1.0') },
      Item: {
        [id(1)]: { name: '', tags: ['set', ['x', 'y']], maybe: ['set', ['null']] },
        [id(2)]: { number: 2n ** 62n, tags: 'a,b' },
        [id(3)]: {},
        [id(4)]: {},
      },
    },
    { Item: { [id(4)]: null } },
  );
  const b = write(buildSchema({ Item: { isRoot: true, columns: { ...COLUMNS, added: IDS } } }), {
    Global: { [id(0)]: positioned('2.0') },
    Item: {
      [id(1)]: { tags: ['set', ['y', 'x']], maybe: 'null' },
      [id(2)]: { number: 2n ** 62n + 1n, tags: ['set', ['a', 'b']] },
      [id(4)]: {},
    },
  });
  expect(await compare(a, b)).toEqual(['Item 2 number,tags', 'Item 3 a', 'Item 4 b']);
});

test.each([
  [{ Missing: { [id(1)]: {} } }, 'rows in Missing'],
  [{ Item: { [id(1)]: { constructor: 1 } } }, 'a column "constructor"'],
  [{ Item: { one: {} } }, "is not a row's UUID"],
  [[], 'is no transaction'],
])('%j is refused', async (record, why) => {
  await expect(compare(write(SCHEMA, record), write(SCHEMA))).rejects.toThrow(why);
});

describe.skipIf(!HAS_OVSDB)('with ovsdb-server', () => {
  const word = fc.constantFrom('', 'a', 'null', '"}{', 'é😀\\');
  const set = (limits) => fc.uniqueArray(word, limits).map((atoms) => ['set', atoms]);
  const row = fc.record(
    {
      name: word,
      maybe: set({ maxLength: 1 }),
      tags: set({}),
      some: set({ minLength: 1 }),
      pairs: fc.dictionary(word, word).map((pairs) => ['map', Object.entries(pairs)]),
      passing: word,
    },
    { requiredKeys: [] },
  );
  const operation = fc
    .tuple(fc.constantFrom('insert', 'update', 'update', 'update', 'delete'), fc.nat(6), row)
    .map(([op, number, values]) => ({
      op,
      table: 'Item',
      ...(op !== 'insert' && { where: [['number', '==', number]] }),
      ...(op !== 'delete' && { row: { ...values, number } }),
    }));

  test('its log gives the rows that it serves, after any transactions', async () => {
    const [folder, file] = [folderForTest(), write(SCHEMA)];
    const [path, copy, deadline] = [await serve(folder, file), join(folder, 'copy'), Deadline.after(50_000)];
    const rounds = fc.sample(
      fc.array(fc.array(operation, { minLength: 1, maxLength: 3 }), { minLength: 10 }),
      {
        seed: 7047,
        numRuns: 25,
      },
    );
    for (const transactions of rounds) {
      await withSession({ path }, deadline, async (session) => {
        for (const operations of transactions) await transact(session, 'Test', operations, deadline);
      });
      writeFileSync(copy, execFileSync('ovsdb-client', ['backup', `unix:${path}`, 'Test']));
      expect(await compare(file, copy)).toEqual([]);
      const [{ rows }] = JSON.parse(selectAll(copy, 'Item', ['_uuid']));
      expect(await compare(file, write(SCHEMA))).toHaveLength(rows.length);
    }
  });
});
