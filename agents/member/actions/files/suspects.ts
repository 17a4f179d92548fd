import { basename, dirname, join } from 'node:path';
import type { Copy } from '../../../../schemas/copy';
import { Promotions, type Suspect, SuspectLabel } from '../../../../schemas/lost-writes';
import { readRecord, valueOf } from '../../../../schemas/record';
import type { Database } from '../../../lib/protocol/observed';
import { positionOf } from '../../../lib/protocol/positions';
import type { DatabaseSpec } from '../../../lib/protocol/spec';
import type { FileHost } from '../member';

// A suspect is a set-aside file that may hold lost writes. Its label counts only while the file is there, so
// deleting the file dismisses it.

/** The next ones show as these are dismissed. */
const MOST_REPORTED = 10;

/** Stands for a label that cannot be read, whose file may hold anything. */
const UNREADABLE: SuspectLabel = {
  format: 1,
  holds: 'unknown',
  rows: {},
  copy: { kind: 'unplaced', hasContent: true },
  wasMaster: false,
  hadFork: true,
};

export interface Labelled {
  key: string;
  stamp: string;
  /** Its term's. */
  tag: string;
  file: string;
  label: SuspectLabel;
}

/** Where Baton keeps what it knows of a database's file. */
export const besideFile = ({ file }: Pick<DatabaseSpec, 'file'>, ending: string): string =>
  join(dirname(file), 'baton', `${basename(file)}.${ending}`);

const labelFolder = (database: DatabaseSpec): string => besideFile(database, 'suspects');
const promotionsFile = (database: DatabaseSpec): string => besideFile(database, 'promotions.json');

export const setAsideFile = ({ file }: DatabaseSpec, stamp: string): string =>
  join(dirname(file), 'baton', 'set-aside', `${stamp}-${basename(file)}`);

function listStamps(host: FileHost, database: DatabaseSpec): string[] {
  const names = host.files.exists(labelFolder(database)) ? host.files.list(labelFolder(database)) : [];
  return names.filter((name) => /^[\dT.]+Z$/.test(name)).sort();
}

/** The oldest first. */
export function listSuspects(host: FileHost, database: DatabaseSpec): Labelled[] {
  return listStamps(host, database).flatMap((stamp) => {
    const file = setAsideFile(database, stamp);
    if (!host.files.exists(file)) return [];
    const text = host.files.read(join(labelFolder(database), stamp));
    const label = valueOf(readRecord(SuspectLabel, text)) ?? UNREADABLE;
    return { key: database.key, stamp, tag: positionOf(label.copy)?.tag ?? stamp, file, label };
  });
}

export function writeLabel(host: FileHost, database: DatabaseSpec, stamp: string, label: SuspectLabel): void {
  host.files.makeFolder(labelFolder(database));
  host.files.writeDurably(join(labelFolder(database), stamp), JSON.stringify(label));
}

/** Comes before the file is set aside, so that none is ever there without it. The caller holds the lock. */
export function labelSuspect(
  host: FileHost,
  database: DatabaseSpec,
  stamp: string,
  copy: Copy,
  holds: SuspectLabel['holds'] = 'pending',
): void {
  for (const old of listStamps(host, database))
    if (!host.files.exists(setAsideFile(database, old))) host.files.remove(join(labelFolder(database), old));
  const led = readPromotions(host, database)?.led;
  const wasMaster = led !== undefined && led === positionOf(copy)?.tag;
  writeLabel(host, database, stamp, { format: 1, holds, rows: {}, copy, wasMaster, hadFork: false });
}

/** Without them, files are kept that could have gone, and no worse. */
export const readPromotions = (host: FileHost, database: DatabaseSpec): Promotions | undefined =>
  valueOf(readRecord(Promotions, host.files.read(promotionsFile(database))));

export function writePromotions(host: FileHost, database: DatabaseSpec, promotions: Promotions): void {
  host.files.makeFolder(dirname(promotionsFile(database)));
  host.files.writeDurably(promotionsFile(database), JSON.stringify(promotions));
}

export function observeSuspects(
  host: FileHost,
  database: DatabaseSpec,
): Pick<Database, 'forks' | 'suspects'> {
  const forks = readPromotions(host, database)?.forks ?? [];
  const suspects = listSuspects(host, database)
    .slice(-MOST_REPORTED)
    .map(({ stamp, tag, label: { holds, rows } }): Suspect => ({ stamp, tag, holds, rows }));
  return {
    forks: forks.length > 0 ? forks : undefined,
    suspects: suspects.length > 0 ? suspects : undefined,
  };
}
