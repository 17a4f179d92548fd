import { readSync } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import type { Row } from '../../../schemas/datum';
import { parseJson } from '../../../schemas/json';
import type { OvsdbSchema } from '../../../schemas/ovsdb-schema';
import { BUCKETS, type Change, ChangeIndex } from './change-index';
import { applyChange, type RowState } from './decide/row-state';
import { JsonScanner, type JsonVisitor } from './json-stream';
import { listRecords, readChunks, readSchemaRecord, type Span, withFile } from './records';

/** How long it may keep the rest of the process waiting. */
const TURN_MILLISECONDS = 4;

/** A row as one record left it; undefined if that deleted it. The next version writes over it. */
export interface Version {
  record: number;
  row: RowState | undefined;
}

/** Any database file, compacted or not, read a row at a time. It keeps where each row's changes are, and no row. */
export class Replay {
  private readonly tables = new Map<string, ChangeIndex>();
  /** For each transaction, whether it has `_is_diff`. */
  private readonly diffs: boolean[] = [];
  private buffer = Buffer.allocUnsafe(4096);
  private turn = performance.now();

  private constructor(
    private readonly file: FileHandle,
    readonly schema: OvsdbSchema,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** It stops at a torn tail, and throws if the file is damaged. A server may go on appending meanwhile. */
  static use<T>(
    path: string,
    signal: AbortSignal | undefined,
    use: (data: Replay) => Promise<T>,
  ): Promise<T> {
    // Left to itself, V8 lets its heap grow to several times what is in use before it collects the spent rows.
    setFlagsFromString('--heap-growing-percent=20');
    return withFile(path, async (file) => {
      let data: Replay | undefined;
      for await (const record of listRecords(file, { signal })) {
        if (data) await data.addRecord(record);
        else data = new Replay(file, await readSchemaRecord(file, record), signal);
      }
      if (!data) throw new Error(`${path} is not a database file`);
      return use(data);
    });
  }

  get records(): number {
    return this.diffs.length;
  }

  listTables(): string[] {
    return [...this.tables.keys()];
  }

  listChanges(table: string, bucket: number): Map<string, Change[]> {
    return this.tables.get(table)?.list(bucket) ?? new Map<string, Change[]>();
  }

  /** Each row that any record names, with its changes. */
  *listRows(tables = this.listTables()): Generator<[table: string, uuid: string, changes: Change[]]> {
    for (const table of tables)
      for (let bucket = 0; bucket < BUCKETS; bucket++)
        for (const [uuid, changes] of this.listChanges(table, bucket)) yield [table, uuid, changes];
  }

  async *listVersions(table: string, changes: Change[]): AsyncGenerator<Version> {
    const definition = this.schema.tables[table];
    let row: RowState | undefined;
    for (const change of changes) {
      if (!definition) throw new Error(`it has rows in ${table}, which its schema lacks`);
      if (performance.now() - this.turn > TURN_MILLISECONDS) await this.yieldTurn();
      const { start, end, record } = change;
      const isDiff = this.diffs[record] === true;
      row = start === end ? undefined : applyChange(row, this.readChange(change), definition, isDiff);
      yield { record, row };
    }
  }

  async readRow(table: string, changes: Change[] = []): Promise<RowState | undefined> {
    let last: RowState | undefined;
    for await (const { row } of this.listVersions(table, changes)) last = row;
    return last;
  }

  private async yieldTurn(): Promise<void> {
    await setImmediate();
    this.signal?.throwIfAborted();
    this.turn = performance.now();
  }

  private readChange({ start, end }: Span): Row {
    if (this.buffer.length < end - start) this.buffer = Buffer.allocUnsafe(2 * (end - start));
    const length = readSync(this.file.fd, this.buffer, 0, end - start, start);
    return parseJson(this.buffer.toString('utf8', 0, length)) as Row;
  }

  private async addRecord(span: Span): Promise<void> {
    const record = this.records;
    const complaint = `the record at byte ${span.start} is no transaction`;
    const member: JsonVisitor['member'] = ([table, uuid], start, end) => {
      if (table === undefined || uuid === undefined) return;
      const index = this.tables.get(table) ?? new ChangeIndex();
      this.tables.set(table, index);
      index.add(uuid, { start: span.start + start, end: span.start + end, record });
    };
    const end = (outline: string): void => {
      this.diffs[record] = (JSON.parse(outline) as Row)._is_diff === true;
    };
    const scanner = new JsonScanner({ depth: 2, member, end }, complaint);
    for await (const chunk of readChunks(this.file, span, this.signal)) scanner.push(chunk);
    if (this.records === record) throw new Error(complaint);
  }
}
