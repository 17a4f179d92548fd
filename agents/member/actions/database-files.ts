import {
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  truncateSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Copy, PreviousLabel } from '../../../schemas/copy';
import { readRecord, valueOf } from '../../../schemas/record';
import { flush, moveDurably, readIfThere, writeDurably } from '../../lib/system/files';
import type { DatabaseSpec, MemberSpec } from '../../lib/protocol/spec';
import { labelSuspect, setAsideFile } from './suspects';

// Rule 7 on disk. Every file here is on the database's own file system, so keeping one is a link and
// replacing one is a rename: a power cut leaves the old file or the whole new one.

/** Of the files from before a conversion. Only an operator deletes one that was set aside for good. */
const KEPT_PER_DATABASE = 5;

type Shelf = 'set-aside' | 'before-conversion';

function folder({ file }: DatabaseSpec, ...names: string[]): string {
  const path = join(dirname(file), 'baton', ...names);
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** A file about the whole member. Another resource may use the same folder. */
export function memberFile({ databases }: MemberSpec, name: string): string {
  const [file = ''] = databases.map((database) => database.file).sort();
  return join(dirname(file), 'baton', `${basename(file)}.${name}`);
}

const previousFile = ({ file }: DatabaseSpec): string =>
  join(dirname(file), 'baton', `${basename(file)}.previous`);
const labelFile = (database: DatabaseSpec): string => `${previousFile(database)}.json`;

/** Where the next file is put together. */
export function freshFile(database: DatabaseSpec, stage: 'compacted' | 'next' = 'next'): string {
  const file = join(folder(database), `${basename(database.file)}.${stage}`);
  rmSync(file, { force: true });
  return file;
}

const stampAt = (time: Date): string => time.toISOString().replace(/[-:]/g, '');

/** Keeps `from` under a dated name. A link costs no space, but goes on changing with a file that stays in use. */
export function shelve(
  database: DatabaseSpec,
  shelf: Shelf,
  from: string,
  how: 'link' | 'copy',
  time = new Date(),
): string {
  const [place, suffix] = [folder(database, shelf), `-${basename(database.file)}`];
  // The date has no hyphen, and another database's name may end in this one's.
  const older = readdirSync(place).filter((name) => name.slice(name.indexOf('-')) === suffix);
  const file = join(place, `${stampAt(time)}${suffix}`);
  try {
    (how === 'link' ? linkSync : copyFileSync)(from, file);
  } catch (error) {
    rmSync(file, { force: true });
    throw error;
  }
  flush(file);
  flush(place);
  if (shelf === 'before-conversion')
    for (const name of older.sort().slice(0, 1 - KEPT_PER_DATABASE)) rmSync(join(place, name));
  return file;
}

/** A file whose label is lost may hold anything. */
export function readPrevious(database: DatabaseSpec): Copy | undefined {
  if (!existsSync(previousFile(database))) return undefined;
  const label = valueOf(readRecord(PreviousLabel, readIfThere(labelFile(database))));
  return label?.copy ?? { kind: 'unplaced', hasContent: true };
}

/** Makes the current file, which holds `copy` and has stopped changing, the previous one as well. */
export function keepAsPrevious(database: DatabaseSpec, copy: Copy): void {
  const link = freshFile(database);
  writeDurably(labelFile(database), JSON.stringify({ format: 1, copy }));
  linkSync(database.file, link);
  moveDurably(link, previousFile(database));
  // Renaming a link onto another link to the same file leaves both.
  rmSync(link, { force: true });
}

const damageMark = ({ file }: DatabaseSpec): string =>
  join(dirname(file), 'baton', `${basename(file)}.damaged`);

/** Whether the copy that this member holds is only the beginning of a damaged file. */
export const isDamaged = (database: DatabaseSpec): boolean => existsSync(damageMark(database));

/** For when a whole copy has taken its place, or an operator has accepted it as it is. */
export const forgetDamage = (database: DatabaseSpec): void => rmSync(damageMark(database), { force: true });

/** Sets a damaged file aside, and leaves its first `bytes` in its place, for a salvage. Gives the name that it is kept under. */
export function keepReadablePart(database: DatabaseSpec, bytes: number): string {
  const part = freshFile(database);
  writeDurably(damageMark(database), '');
  copyFileSync(database.file, part);
  truncateSync(part, bytes);
  const time = new Date();
  labelSuspect(database, stampAt(time), { kind: 'unplaced', hasContent: true }, 'damaged');
  const kept = shelve(database, 'set-aside', database.file, 'link', time);
  moveDurably(part, database.file);
  return kept;
}

/** It is dated by when it went out of use, as are the other databases' files, however long each copy took. */
function setPreviousAside(database: DatabaseSpec, suspect: Copy | undefined): string {
  const time = statSync(labelFile(database), { throwIfNoEntry: false })?.mtime ?? new Date();
  const file = setAsideFile(database, stampAt(time));
  const shelved = statSync(file, { throwIfNoEntry: false });
  // An earlier try may have got this far, or a clock that was set back may have used the name.
  const isShelved = shelved?.ino === statSync(previousFile(database)).ino;
  const date = shelved && !isShelved ? new Date() : time;
  if (suspect) labelSuspect(database, stampAt(date), suspect);
  return isShelved ? file : shelve(database, 'set-aside', previousFile(database), 'link', date);
}

/** Gives the name under which the previous file was set aside, if it was. It is to be compared if it holds `suspect`. */
export function dropPrevious(database: DatabaseSpec, setAside: boolean, suspect?: Copy): string | undefined {
  const previous = previousFile(database);
  flush(database.file);
  const wasReplaced = statSync(previous).ino !== statSync(database.file).ino;
  const kept = setAside && wasReplaced ? setPreviousAside(database, suspect) : undefined;
  if (wasReplaced) forgetDamage(database);
  rmSync(previous);
  rmSync(labelFile(database), { force: true });
  return kept;
}

/** The server must be stopped. */
export function restorePrevious(database: DatabaseSpec): void {
  moveDurably(previousFile(database), database.file);
  for (const file of [previousFile(database), labelFile(database)]) rmSync(file, { force: true });
}

const conversionMark = ({ file, conversionMark = 'converting' }: DatabaseSpec): string =>
  join(dirname(file), 'baton', conversionMark);

export const isConverting = ({ databases }: MemberSpec): boolean =>
  databases.some((each) => existsSync(conversionMark(each)));

/** Removing the mark is the one step that makes a conversion of several files final. */
export function markConverting({ databases }: MemberSpec, converting: boolean): void {
  // The databases may have been listed in another order when the mark was made.
  const marked = converting
    ? databases.slice(0, 1)
    : databases.filter((each) => existsSync(conversionMark(each)));
  for (const database of marked) {
    const place = folder(database);
    if (converting) writeDurably(conversionMark(database), '');
    else rmSync(conversionMark(database), { force: true });
    flush(place);
  }
}
