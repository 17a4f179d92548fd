import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Deadline } from '../../../agents/deadline';
import { formatDatabaseFile } from '../../../agents/ovsdb/database-file';
import { withControl } from '../../../agents/ovsdb/control';
import { withSession } from '../../../agents/ovsdb/json-rpc';
import { transact } from '../../../agents/ovsdb/transact';
import { Compacted } from '../../../orchestrator/rehearsal/compacted';
import { compact, copyFile, copyServer } from '../../../orchestrator/rehearsal/copy';
import { buildSchema, folderForTest, HAS_OVSDB, id, serve, writeCompacted } from './databases';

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
    await expect(copyServer(`unix:${path}`, 'Other', copy)).rejects.toThrow(/^ovsdb-client: /);
    await copyServer(`unix:${path}`, 'Test', copy);
    await compact(copy, compacted);
    const rows: unknown[] = [];
    await Compacted.use(compacted, undefined, (data) => data.eachRow('A', (...row) => rows.push(row)));
    expect(rows).toEqual([[id(1), { name: 'one' }]]);
  });
});
