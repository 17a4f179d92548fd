import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { Deadline } from '../../../../agents/lib/system/deadline';
import { formatDatabaseFile } from '../../../../agents/lib/ovsdb/database-file';
import { withSession } from '../../../../agents/lib/ovsdb/json-rpc';
import { Compacted } from '../../../../orchestrator/snapshots/rehearsal/compacted';
import { convertCopy } from '../../../../orchestrator/snapshots/rehearsal/convert-copy';
import { compact } from '../../../../orchestrator/snapshots/files/copy';
import { formatJson } from '../../../../schemas/json';
import { reduceSchema } from '../../../../schemas/ovsdb-schema';

export const HAS_OVSDB = ['ovsdb-tool', 'ovsdb-client', 'ovsdb-server'].every(
  (tool) => spawnSync(tool, ['--version']).status === 0,
);

export function folderForTest() {
  const folder = mkdtempSync(join(tmpdir(), 'baton-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

export const id = (number: number) => `00000000-0000-4000-8000-${String(number).padStart(12, '0')}`;
export const ref = (number: number) => ['uuid', id(number)];
export const IDS = { type: { key: 'string', value: 'string', min: 0, max: 'unlimited' } };
export const POSITIONED = { [id(0)]: { external_ids: ['map', [['position', 'here']]] } };

/** A schema with a global table beside `tables`. */
export const buildSchema = (tables) => ({
  name: 'Test',
  version: '1.0.0',
  tables: { Global: { isRoot: true, columns: { external_ids: IDS } }, ...tables },
});

/** Gives a compacted file that holds `rows`, by table and UUID. */
export async function writeCompacted(folder: string, schema, rows) {
  const file = join(folder, 'test.db');
  writeFileSync(`${file}.log`, formatDatabaseFile(schema, { Global: POSITIONED, ...rows }));
  await compact(`${file}.log`, file);
  return file;
}

export async function convertRows(olderTables, newerTables, rows) {
  const folder = folderForTest();
  const file = await writeCompacted(folder, buildSchema(olderTables), rows);
  const target = { schema: reduceSchema(buildSchema(newerTables)), file: join(folder, 'new.ovsschema') };
  writeFileSync(target.file, formatJson(buildSchema(newerTables)));
  return Compacted.use(file, undefined, (data) => convertCopy({ file, data, globalTable: 'Global' }, target));
}

/** Serves `files` on a Unix socket for the rest of this test, and gives its path. */
export async function serve(folder: string, ...files: string[]) {
  const path = join(folder, 'db.sock');
  const options = [`--remote=punix:${path}`, `--unixctl=${join(folder, 'db.ctl')}`];
  const server = spawn('ovsdb-server', [...options, ...files], { stdio: 'ignore' });
  const ended = once(server, 'close');
  onTestFinished(async () => {
    server.kill();
    await ended;
  });
  await vi.waitFor(() => withSession({ path }, Deadline.after(1000), () => Promise.resolve()), 30_000);
  return path;
}
