import { existsSync, linkSync, rmSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { moveDurably } from '../lib/system/files';
import {
  forgetDamage,
  freshFile,
  markConverting,
  readPrevious,
  restorePrevious,
  archiveFile,
} from '../member/actions/files/database-files';
import { SYSTEM } from '../member/open-member';
import type { DatabaseSpec, MemberSpec } from '../lib/protocol/spec';
import { Damage, listRecords } from '../lib/ovsdb/records';

/** A file with a schema and no more is not. */
async function isWorthKeeping(path: string): Promise<boolean> {
  if (!existsSync(path)) return false;
  const file = await open(path);
  try {
    const schema = await listRecords(file).next();
    return statSync(path).size > (schema.done ? 0 : schema.value.end);
  } catch (error) {
    if (error instanceof Damage) return true;
    throw error;
  } finally {
    await file.close();
  }
}

/** Replaces a stopped member's files. Wherever it is cut short, each old file is in its place or on the shelf. */
export class Swap {
  /** By database: the copy that the member could have been promoted with. */
  private readonly shelved = new Map<DatabaseSpec, string>();
  private readonly placed: DatabaseSpec[] = [];

  constructor(private readonly spec: MemberSpec) {}

  get kept(): string[] {
    return [...this.shelved.values()];
  }

  /** The agent would go back to a previous file that was left, so that is made the current one first. */
  async setAside(): Promise<void> {
    const interrupted = this.spec.databases.filter((database) => readPrevious(SYSTEM, database));
    // The files of one set share a date, and names on the shelf tell milliseconds apart, and no less.
    const first = new Date();
    const second = new Date(first.getTime() + 1);
    for (const database of interrupted) {
      await this.archiveFile(database, first);
      restorePrevious(SYSTEM, database);
    }
    markConverting(SYSTEM, this.spec, false);
    for (const database of this.spec.databases) await this.archiveFile(database, second);
  }

  place(): void {
    for (const database of this.spec.databases) {
      moveDurably(stagedFile(database), database.file);
      forgetDamage(SYSTEM, database);
      this.placed.push(database);
    }
  }

  undo(): void {
    for (const database of this.placed.splice(0)) {
      const old = this.shelved.get(database);
      if (old === undefined) {
        rmSync(database.file);
        continue;
      }
      const link = freshFile(SYSTEM, database);
      linkSync(old, link);
      moveDurably(link, database.file);
      // Back in use, it would go on changing on the shelf.
      rmSync(old);
    }
  }

  private async archiveFile(database: DatabaseSpec, time: Date): Promise<void> {
    if (await isWorthKeeping(database.file))
      this.shelved.set(database, archiveFile(SYSTEM, database, 'set-aside', database.file, 'link', time));
  }
}

/** On the database's own file system, under a name that the agent does not use. */
export const stagedFile = ({ file }: DatabaseSpec): string =>
  join(dirname(file), 'baton', `${basename(file)}.restore`);
