import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatDatabaseFile, namesColumn } from '../../../../agents/lib/ovsdb/database-file';
import { buildSchema, folderForTest } from '../../../orchestrator/snapshots/rehearsal/databases';

test("a column is looked for in a file's schema, and not in its rows", () => {
  const file = join(folderForTest(), 'test.db');
  expect(namesColumn(file, 'old')).toBe(false);
  writeFileSync(file, formatDatabaseFile(buildSchema({ SSL: { columns: { old: {} } } }), { new: {} }));
  expect(['old', 'new', 'ol'].map((column) => namesColumn(file, column))).toEqual([true, false, false]);
});
