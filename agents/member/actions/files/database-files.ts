import { basename, dirname, join } from 'node:path';
import { type Copy, PreviousLabel } from '../../../../schemas/copy';
import { readRecord, valueOf } from '../../../../schemas/record';
import type { DatabaseSpec, MemberSpec } from '../../../lib/protocol/spec';
import type { FileHost } from '../member';
import { besideFile, labelSuspect, setAsideFile } from './suspects';

// Rule 7 on disk. Every file here is on the database's own file system, so keeping one is a link and
// replacing one is a rename: a power cut leaves the old file or the whole new one.

/** Of the files from before a conversion. Only an operator deletes one that was set aside for good. */
const KEPT_PER_DATABASE = 5;

type Archive = 'set-aside' | 'before-conversion';

function folder(host: FileHost, { file }: DatabaseSpec, ...names: string[]): string {
  const path = join(dirname(file), 'baton', ...names);
  host.files.makeFolder(path);
  return path;
}

/** A file about the whole member. Another resource may use the same folder. */
export function memberFile({ databases }: MemberSpec, name: string): string {
  const [file = ''] = databases.map((database) => database.file).sort();
  return besideFile({ file }, name);
}

const previousFile = (database: DatabaseSpec): string => besideFile(database, 'previous');
const labelFile = (database: DatabaseSpec): string => `${previousFile(database)}.json`;

/** Where the next file is put together. */
export function freshFile(
  host: FileHost,
  database: DatabaseSpec,
  stage: 'compacted' | 'next' | 'wiped' = 'next',
): string {
  const file = join(folder(host, database), `${basename(database.file)}.${stage}`);
  host.files.remove(file);
  return file;
}

const stampAt = (time: Date): string => time.toISOString().replace(/[-:]/g, '');

/** Keeps `from` under a dated name. A link costs no space, but goes on changing with a file that stays in use. */
export function archiveFile(
  host: FileHost,
  database: DatabaseSpec,
  shelf: Archive,
  from: string,
  how: 'link' | 'copy',
  time = new Date(host.clock.now()),
): string {
  const [place, suffix] = [folder(host, database, shelf), `-${basename(database.file)}`];
  // The date has no hyphen, and another database's name may end in this one's.
  const older = host.files.list(place).filter((name) => name.slice(name.indexOf('-')) === suffix);
  const file = join(place, `${stampAt(time)}${suffix}`);
  try {
    host.files[how](from, file);
  } catch (error) {
    host.files.remove(file);
    throw error;
  }
  host.files.flush(file);
  host.files.flush(place);
  if (shelf === 'before-conversion')
    for (const name of older.sort().slice(0, 1 - KEPT_PER_DATABASE)) host.files.remove(join(place, name));
  return file;
}

/** Gives the name that `from`, which holds `copy`, is kept under. The caller holds the lock. */
export function setAsideSuspect(
  host: FileHost,
  database: DatabaseSpec,
  from: string,
  copy: Copy,
  time: Date,
  holds?: 'damaged',
): string {
  labelSuspect(host, database, stampAt(time), copy, holds);
  return archiveFile(host, database, 'set-aside', from, 'link', time);
}

/** The last wipe that has been seen to, so that what an operator has dismissed is not set aside again. */
export const readLastWipe = (host: FileHost, database: DatabaseSpec): string | undefined =>
  host.files.read(besideFile(database, 'last-wipe'));

export const writeLastWipe = (host: FileHost, database: DatabaseSpec, name: string): void =>
  host.files.writeDurably(besideFile(database, 'last-wipe'), name);

/** A file whose label is lost may hold anything. */
export function readPrevious(host: FileHost, database: DatabaseSpec): Copy | undefined {
  if (!host.files.exists(previousFile(database))) return undefined;
  const label = valueOf(readRecord(PreviousLabel, host.files.read(labelFile(database))));
  return label?.copy ?? { kind: 'unplaced', hasContent: true };
}

/** Makes the current file, which holds `copy` and has stopped changing, the previous one as well. */
export function keepAsPrevious(host: FileHost, database: DatabaseSpec, copy: Copy): void {
  const link = freshFile(host, database);
  host.files.writeDurably(labelFile(database), JSON.stringify({ format: 1, copy }));
  host.files.link(database.file, link);
  host.files.moveDurably(link, previousFile(database));
  // Renaming a link onto another link to the same file leaves both.
  host.files.remove(link);
}

/** It holds the inode of the part that was left. */
const damageMark = (database: DatabaseSpec): string => besideFile(database, 'damaged');

/** Whether the copy that this member holds is only the beginning of a damaged file. */
export const isDamaged = (host: FileHost, database: DatabaseSpec): boolean =>
  host.files.exists(damageMark(database));

/** For when a whole copy has taken its place, or an operator has accepted it as it is. */
export const forgetDamage = (host: FileHost, database: DatabaseSpec): void =>
  host.files.remove(damageMark(database));

/** Sets a damaged file aside, and leaves its first `bytes` in its place, for a salvage. Gives the name that it is kept under. */
export function keepReadablePart(host: FileHost, database: DatabaseSpec, bytes: number): string {
  const part = freshFile(host, database);
  host.files.copy(database.file, part);
  host.files.truncate(part, bytes);
  host.files.writeDurably(damageMark(database), String(host.files.stat(part).ino));
  const [copy, time] = [{ kind: 'unplaced', hasContent: true } as const, new Date(host.clock.now())];
  const kept = setAsideSuspect(host, database, database.file, copy, time, 'damaged');
  host.files.moveDurably(part, database.file);
  return kept;
}

/** It is dated by when it went out of use, as are the other databases' files, however long each copy took. */
function setPreviousAside(host: FileHost, database: DatabaseSpec, suspect: Copy | undefined): string {
  const time = host.files.statIfThere(labelFile(database))?.mtime ?? new Date(host.clock.now());
  const file = setAsideFile(database, stampAt(time));
  const shelved = host.files.statIfThere(file);
  // An earlier try may have got this far, or a clock that was set back may have used the name.
  const isShelved = shelved?.ino === host.files.stat(previousFile(database)).ino;
  const date = shelved && !isShelved ? new Date(host.clock.now()) : time;
  if (suspect) labelSuspect(host, database, stampAt(date), suspect);
  return isShelved ? file : archiveFile(host, database, 'set-aside', previousFile(database), 'link', date);
}

/** Gives the name under which the previous file was set aside, if it was. It is to be compared if it holds `suspect`. */
export function dropPrevious(
  host: FileHost,
  database: DatabaseSpec,
  setAside: boolean,
  suspect?: Copy,
): string | undefined {
  const previous = previousFile(database);
  host.files.flush(database.file);
  const { ino } = host.files.stat(database.file);
  const wasReplaced = host.files.stat(previous).ino !== ino;
  const kept = setAside && wasReplaced ? setPreviousAside(host, database, suspect) : undefined;
  if (wasReplaced && host.files.read(damageMark(database)) !== String(ino)) forgetDamage(host, database);
  host.files.remove(previous);
  host.files.remove(labelFile(database));
  return kept;
}

/** The server must be stopped. */
export function restorePrevious(host: FileHost, database: DatabaseSpec): void {
  host.files.moveDurably(previousFile(database), database.file);
  for (const file of [previousFile(database), labelFile(database)]) host.files.remove(file);
}

const conversionMark = ({ file, conversionMark = 'converting' }: DatabaseSpec): string =>
  join(dirname(file), 'baton', conversionMark);

export const isConverting = (host: FileHost, { databases }: MemberSpec): boolean =>
  databases.some((each) => host.files.exists(conversionMark(each)));

/** Removing the mark is the one step that makes a conversion of several files final. */
export function markConverting(host: FileHost, { databases }: MemberSpec, converting: boolean): void {
  // The databases may have been listed in another order when the mark was made.
  const marked = converting
    ? databases.slice(0, 1)
    : databases.filter((each) => host.files.exists(conversionMark(each)));
  for (const database of marked) {
    const place = folder(host, database);
    if (converting) host.files.writeDurably(conversionMark(database), '');
    else host.files.remove(conversionMark(database));
    host.files.flush(place);
  }
}
