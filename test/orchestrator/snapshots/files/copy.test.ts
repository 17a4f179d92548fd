import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Deadline } from '../../../../agents/lib/system/deadline';
import { formatDatabaseFile } from '../../../../agents/lib/ovsdb/database-file';
import { withControl } from '../../../../agents/lib/ovsdb/control';
import { withSession } from '../../../../agents/lib/ovsdb/json-rpc';
import { transact } from '../../../../agents/lib/ovsdb/transact';
import { Compacted } from '../../../../orchestrator/snapshots/rehearsal/compacted';
import { compact, copyFile } from '../../../../orchestrator/snapshots/files/copy';
import { exportDatabase } from '../../../../orchestrator/snapshots/files/export';
import { buildSchema, folderForTest, HAS_OVSDB, id, serve, writeCompacted } from '../rehearsal/databases';

const table = { isRoot: true, columns: { name: { type: 'string' }, note: { type: 'string' } } };
const schema = buildSchema({ A: table, B: table });

test('a record that is still being written is left out, wherever it is cut', async () => {
  const folder = folderForTest();
  const [file, copy] = [join(folder, 'live.db'), join(folder, 'copy.db')];
  const whole = formatDatabaseFile(schema, { A: { [id(1)]: {} } });
  const last = formatDatabaseFile({ B: { [id(2)]: {} } });
  for (const cut of [0, 5, 20, last.indexOf('\n'), last.indexOf('\n') + 1, last.length - 1]) {
    writeFileSync(file, Buffer.concat([whole, last.subarray(0, cut)]));
    await copyFile(file, copy);
    expect(readFileSync(copy)).toEqual(whole);
  }
});

test.each([
  ['a header', /OVSDB(?= JSON.*\n\{"A)/, 'OVSDX', 'a bad record comes before good ones'],
  ['a length', /JSON (?=.*\n\{"A)/, 'JSON 99', 'a bad record comes before good ones'],
  ['a row', 'first', 'firsT', 'a bad record comes before good ones'],
  ['the last row', 'second', 'secont', 'does not match its checksum'],
])('a file in which %s has rotted is refused, and not cut short', async (_, from, to, why) => {
  const folder = folderForTest();
  const whole = formatDatabaseFile(
    schema,
    { A: { [id(1)]: { name: 'first' } } },
    { B: { [id(2)]: { name: 'second' } } },
  );
  const [head, rest] = [
    formatDatabaseFile(schema).toString(),
    whole.subarray(formatDatabaseFile(schema).length),
  ];
  writeFileSync(join(folder, 'live.db'), head + rest.toString().replace(from, to));
  await expect(copyFile(join(folder, 'live.db'), join(folder, 'copy.db'))).rejects.toThrow(
    new RegExp(`live.db is damaged: at byte \\d+, .*${why}`),
  );
});

describe.skipIf(!HAS_OVSDB)('with ovsdb-server', () => {
  test('a copy of a file that is being written and compacted holds whole transactions', async () => {
    const folder = folderForTest();
    const [file, copy, compacted] = [
      await writeCompacted(folder, schema, {}),
      join(folder, 'copy'),
      join(folder, 'compacted'),
    ];
    const path = await serve(folder, file);
    const deadline = Deadline.after(50_000);
    const stop = new AbortController();
    let written = 0;
    const writer = withSession({ path }, deadline, async (session) => {
      const inserts = ['A', 'B'].map((name) => ({
        op: 'insert',
        table: name,
        row: { name: 'x'.repeat(500) },
      }));
      while (!stop.signal.aborted && written < 5000) {
        await transact(session, 'Test', inserts, deadline);
        if (++written % 25 === 0)
          await withControl(join(folder, 'db.ctl'), deadline, (server) => server.compact('Test'));
      }
    });
    try {
      await deadline.until(() => written > 0);
      for (let round = 0; round < 5; round++) {
        const acknowledged = written;
        await copyFile(file, copy);
        await compact(copy, compacted);
        const [a, b] = await Compacted.use(compacted, undefined, (data) =>
          Promise.resolve([data.count('A'), data.count('B')]),
        );
        expect(a).toBe(b);
        expect(a).toBeGreaterThanOrEqual(acknowledged);
      }
    } finally {
      stop.abort();
      await writer;
    }
  });

  test("a server's copy holds no defaults once it is compacted", async () => {
    const folder = folderForTest();
    const [copy, compacted] = [join(folder, 'copy'), join(folder, 'compacted')];
    const path = await serve(
      folder,
      await writeCompacted(folder, schema, { A: { [id(1)]: { name: 'one' } } }),
    );
    await expect(exportDatabase({ path }, 'Other', copy)).rejects.toThrow('unknown database');
    await exportDatabase({ path }, 'Test', copy);
    await compact(copy, compacted);
    const rows: unknown[] = [];
    await Compacted.use(compacted, undefined, (data) => data.eachRow('A', (...row) => rows.push(row)));
    expect(rows).toEqual([[id(1), { name: 'one' }]]);
  });
});
