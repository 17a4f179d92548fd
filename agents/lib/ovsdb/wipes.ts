import { closeSync, copyFileSync, fstatSync, openSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import type { PositionRecord } from '../../../schemas/position';
import type { PositionPlace } from './compare-rows';
import { measureRecords, readChunks, type Span } from './records';
import { Replay } from './replay';
import { readPosition } from './trail';

// A backup that reconnects to its source deletes every row, and then copies afresh. Both are only appended to its file,
// so what it held before is still there until the file is compacted.

export interface Wipe {
  /** Within the record that deletes the global row. */
  byte: number;
  /** Where the database stood until then. */
  record: PositionRecord;
}

const UUID_BYTES = 36;
const DELETED = '":null';

/** Parsing every record would cost a backup seconds after each copy. In a client's text, the quotes are escaped. */
async function findLastDeletion(path: string, table: string, span: Span): Promise<number | undefined> {
  const length = `"${table}":{"`.length + UUID_BYTES + DELETED.length;
  const pattern = new RegExp(`"${table}":\\{".{${UUID_BYTES}}${DELETED}`, 'g');
  let [at, text] = [Math.max(0, span.start - length + 1), ''];
  let last: number | undefined;
  const file = await open(path);
  try {
    for await (const chunk of readChunks(file, { ...span, start: at })) {
      text = text.slice(1 - length) + chunk.toString('latin1');
      at += chunk.length;
      for (const { index } of text.matchAll(pattern)) last = at - text.length + index;
    }
  } finally {
    await file.close();
  }
  return last;
}

/** A change of the global row. */
interface Version {
  byte: number;
  isDeletion: boolean;
  /** The last position that the row has had, since a client may erase it. */
  record?: PositionRecord;
}

/** Those in whole records, the oldest first. */
async function listVersions(data: Replay, place: PositionPlace): Promise<Version[]> {
  const versions: Version[] = [];
  for (const [table, , changes] of data.listRows([place.globalTable])) {
    let [at, record]: [number, PositionRecord | undefined] = [0, undefined];
    for await (const { row } of data.listVersions(table, changes)) {
      record = (row && readPosition(row, place)) ?? record;
      versions.push({ byte: changes[at++]?.start ?? 0, isDeletion: !row, record });
      if (!row) record = undefined;
    }
  }
  return versions.sort((a, b) => a.byte - b.byte);
}

/** Without those after which the history never went on: a restore, or OVN's own agent, replaced that on purpose. */
const listWipes = (versions: Version[]): Wipe[] =>
  versions.flatMap(({ byte, isDeletion, record }, at) => {
    if (!isDeletion || !record) return [];
    const later = versions.slice(at + 1);
    const goesOn = later.some((each) => each.record?.at.history === record.at.history);
    return goesOn || later.length === 0 ? { byte, record } : [];
  });

/** A database's file, which stays readable after a compaction or a copy has replaced it. */
export class HeldFile {
  private readonly descriptor: number;
  private readonly path: string;
  /** Every wipe before `start` has been seen to. One that lies before `end` was not yet whole. */
  private searched: Span = { start: 0, end: 0 };

  constructor(private readonly database: PositionPlace & { file: string }) {
    this.descriptor = openSync(database.file, 'r');
    this.path = `/proc/self/fd/${this.descriptor}`;
  }

  isReplaced(): boolean {
    return statSync(this.database.file, { throwIfNoEntry: false })?.ino !== fstatSync(this.descriptor).ino;
  }

  /** Gives `handle` all of the file's wipes, the oldest first, if there is a new one since it last succeeded. */
  async onWipes(handle: (wipes: Wipe[]) => Promise<void>): Promise<void> {
    const { path, database } = this;
    const span = { start: this.searched.start, end: fstatSync(this.descriptor).size };
    if (span.end <= this.searched.end) return;
    const last = await findLastDeletion(path, database.globalTable, span);
    let isWhole = true;
    if (last !== undefined) {
      const versions = await Replay.use(path, undefined, (data) => listVersions(data, database));
      await handle(listWipes(versions));
      isWhole = versions.some(({ byte }) => byte > last);
    }
    this.searched = { ...span, start: isWhole ? span.end : span.start };
  }

  async copyBefore({ byte }: Wipe, to: string): Promise<void> {
    copyFileSync(this.path, to);
    const copy = await open(to, 'r+');
    try {
      await copy.truncate(byte);
      await copy.truncate(await measureRecords(copy));
    } finally {
      await copy.close();
    }
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
