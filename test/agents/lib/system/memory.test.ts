import { randomUUID } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Deadline } from '../../../../agents/lib/system/deadline';
import { formatDatabaseFile } from '../../../../agents/lib/ovsdb/database-file';
import { runTool } from '../../../../agents/lib/system/run-tool';
import { runNiced } from '../../../../orchestrator/snapshots/files/run-niced';
import { buildSchema, folderForTest, HAS_OVSDB } from '../../../orchestrator/snapshots/rehearsal/databases';

function writeDatabase() {
  const file = join(folderForTest(), 'test.db');
  const rows = Array.from({ length: 60_000 }, (_, at) => [randomUUID(), { name: `row ${at}` }]);
  const schema = buildSchema({ T: { isRoot: true, columns: { name: { type: 'string' } } } });
  writeFileSync(file, formatDatabaseFile(schema, { T: Object.fromEntries(rows) }));
  return file;
}

const compact = (file: string, memory: number) =>
  runTool('ovsdb-tool', ['compact', file, `${file}.new`], Deadline.after(50_000), { memory });

describe.skipIf(!HAS_OVSDB || process.platform !== 'linux')('with ovsdb-tool', () => {
  test.for([0, 10])('within %i MB it fails by itself, and names memory', async (megabytes) => {
    const file = writeDatabase();
    await expect(compact(file, megabytes * 1e6)).rejects.toThrow(
      `not enough memory: ovsdb-tool needs more than the ${megabytes} MB that this node can spare`,
    );
    expect(existsSync(`${file}.new`)).toBe(false);
  });

  test('the memory that a rehearsal measures is enough, and half of it is not', async () => {
    const file = writeDatabase();
    const { peakBytes } = await runNiced(['compact', file, `${file}.tried`]);
    await expect(compact(file, peakBytes / 2)).rejects.toThrow('not enough memory');
    await compact(file, peakBytes);
    expect(existsSync(`${file}.new`)).toBe(true);
  });

  test('other failures keep their own words', async () => {
    await expect(compact('/absent/test.db', 1e9)).rejects.toThrow(/^ovsdb-tool: .*No such file/);
    vi.stubEnv('PATH', folderForTest());
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(runNiced(['--version'])).rejects.toThrow('ovsdb-tool is not installed on this node');
  });
});
