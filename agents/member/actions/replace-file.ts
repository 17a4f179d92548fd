import { writeFileSync } from 'node:fs';
import { moveDurably } from '../../lib/system/files';
import { formatDatabaseFile } from '../../lib/ovsdb/database-file';
import type { DatabaseSpec } from '../../lib/protocol/spec';
import { freshFile, restorePrevious } from './database-files';
import type { Member } from './member';
import { startServer, stopServer } from './server';

/** Gives the name of a new file that holds `schema` and no rows. */
export function writeEmptyFile(database: DatabaseSpec, schema: unknown): string {
  const file = freshFile(database);
  writeFileSync(file, formatDatabaseFile(schema), { mode: 0o640 });
  return file;
}

/** The server comes back parked, with its peer listener closed, whether or not `change` succeeds. */
async function restartAround(member: Member, database: DatabaseSpec, change: () => void): Promise<void> {
  await stopServer(member, database);
  try {
    change();
  } finally {
    await startServer(member, database);
  }
}

export function restartOnFile(member: Member, database: DatabaseSpec, file: string): Promise<void> {
  return restartAround(member, database, () => moveDurably(file, database.file));
}

export function restartOnPrevious(member: Member, database: DatabaseSpec): Promise<void> {
  return restartAround(member, database, () => restorePrevious(database));
}
