import { once } from 'node:events';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { formatDatabaseFile } from '../../../../agents/lib/ovsdb/database-file';
import { exportDatabase } from '../../../../orchestrator/snapshots/files/export';
import { folderForTest, HAS_OVSDB, id } from '../rehearsal/databases';
import { positioned, SCHEMA, selectAll, serveOnLoopback } from '../databases';

async function serveItems() {
  const folder = folderForTest();
  const items = Array.from({ length: 3000 }, (_, index) => [
    id(index + 1),
    { name: `{"initial":{"é\\${index}`, number: 2n ** 63n - 1n - BigInt(index) },
  ]);
  const rows = {
    Global: { [id(0)]: positioned('1.0') },
    Item: { ...Object.fromEntries(items), [id(9000)]: {} },
  };
  const file = join(folder, 'served.db');
  writeFileSync(file, formatDatabaseFile(SCHEMA, rows));
  return { file, endpoint: await serveOnLoopback(file), to: join(folderForTest(), 'copy.db') };
}

test.skipIf(!HAS_OVSDB)('a served database becomes a private file with the same rows and UUIDs', async () => {
  const { file, endpoint, to } = await serveItems();
  await exportDatabase(endpoint, 'Test', to);
  const read = (path: string) => selectAll(path, 'Item', ['_uuid', 'name', 'number']);
  expect(read(to)).toContain('9223372036854775807');

  const rowsOf = (path: string) =>
    read(path)
      .match(/\{"_uuid".*?"number":\d+\}/g)!
      .sort();
  expect(rowsOf(to)).toEqual(rowsOf(file));
  expect(rowsOf(to)).toHaveLength(3001);
  expect(statSync(to).mode & 0o777).toBe(0o600);
});

test.skipIf(!HAS_OVSDB)('a connection that is lost midway leaves no file', async () => {
  const { endpoint, to } = await serveItems();
  const relay = createServer((client) => {
    const server = connect(endpoint);
    let passed = 0;
    client.pipe(server).on('data', (chunk: Buffer) => {
      passed += chunk.length;
      if (passed < 100_000) client.write(chunk);
      else client.end();
    });
    client.on('close', () => server.destroy()).on('error', () => undefined);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void relay.close());
  await once(relay, 'listening');
  const { port } = relay.address() as AddressInfo;
  await expect(exportDatabase({ host: '127.0.0.1', port }, 'Test', to)).rejects.toThrow(
    'before the last row',
  );
  expect(readdirSync(join(to, '..'))).toEqual([]);
});
