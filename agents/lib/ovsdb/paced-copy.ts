import { deflateRawSync, inflateRawSync } from 'node:zlib';
import * as z from 'zod/mini';
import { formatJson } from '../../../schemas/json';
import { Deadline } from '../system/deadline';
import { type Endpoint, withSession } from './json-rpc';
import type { JsonVisitor } from './json-stream';
import type { Operation } from './transact';

// A server answers no one while it builds a monitor's first reply, which takes seconds for a large database. So that
// reply is put together from many small selects. They see different moments, but a monitor that was opened before
// them tells of every row that has changed since, whole, and its word replaces theirs.

const ROWS_PER_BATCH = 500;
/** Of the packed rows and the changes together. 200,000 logical flows take about a sixth of it. */
const MOST_BYTES = 40e6;
const SILENCE_MILLISECONDS = 60_000;
const UUID_LENGTH = 36;
const LONGEST_ERROR = 200;

const Row = z.record(z.string(), z.unknown());
const Selected = z.array(z.object({ rows: z.array(Row) }));
const Changes = z.record(z.string(), z.record(z.string(), z.object({ new: z.optional(Row) })));

/** Some of a table's rows, by their UUIDs run together. */
export interface Batch {
  table: string;
  uuids: string;
}

/** On a connection of its own, and streamed. A row that comes or goes meanwhile is the monitor's to tell of. */
export async function listBatches(source: Endpoint, database: string, table: string): Promise<Batch[]> {
  const batches: Batch[] = [];
  const uuids: string[] = [];
  const close = (): number => batches.push({ table, uuids: uuids.splice(0).join('') });
  let [row, result] = ['', ''];
  const visitor: JsonVisitor = {
    depth: 2,
    text(path, chunk, start, end) {
      if (path.length === 2) row += chunk.toString('latin1', start, end);
      else if (result.length < LONGEST_ERROR) result += chunk.toString('latin1', start, end);
    },
    member() {
      const [uuid] = /[-\da-f]{36}/.exec(row) ?? [];
      if (uuid !== undefined && uuids.push(uuid) === ROWS_PER_BATCH) close();
      row = '';
    },
  };
  const select = { op: 'select', table, where: [], columns: ['_uuid'] };
  await withSession(source, Deadline.after(SILENCE_MILLISECONDS), (session) =>
    session.stream('transact', [database, select], visitor, SILENCE_MILLISECONDS),
  );
  if (!result.startsWith('{"rows":')) throw new Error(`cannot list ${table}: ${result}`);
  if (uuids.length > 0) close();
  return batches;
}

const splitUuids = ({ uuids }: Batch): string[] => uuids.match(/.{36}/g) ?? [];

export const selectBatch = (batch: Batch, columns: string[]): Operation[] =>
  splitUuids(batch).map((uuid) => ({
    op: 'select',
    table: batch.table,
    where: [['_uuid', '==', ['uuid', uuid]]],
    columns,
  }));

const formatRow = (uuid: string, row: object): string => `"${uuid}":${formatJson({ new: row })}`;

/** The rows of one database, as of the last change that it was given. */
export class PacedCopy {
  private readonly packed = new Map<string, Buffer[]>();
  /** By table and UUID. A deleted row is empty. */
  private readonly changed = new Map<string, Map<string, string>>();
  private bytes = 0;

  /** `results` are those of `selectBatch`. */
  addBatch(batch: Batch, results: unknown): void {
    const uuids = splitUuids(batch);
    const selected = z.safeParse(Selected, results).data;
    if (selected?.length !== uuids.length) throw new Error(`cannot read the rows of ${batch.table}`);
    const lines = uuids.flatMap((uuid, at) => selected[at]?.rows.map((row) => formatRow(uuid, row)) ?? []);
    const packed = Buffer.from(deflateRawSync(lines.join('\n'), { level: 1 }));
    this.packed.set(batch.table, [...(this.packed.get(batch.table) ?? []), packed]);
    this.count(packed.length);
  }

  /** `update` is what a monitor's notification holds. */
  addChanges(update: unknown): void {
    for (const [table, rows] of Object.entries(z.parse(Changes, update))) {
      const changed = this.changed.get(table) ?? new Map<string, string>();
      this.changed.set(table, changed);
      for (const [uuid, { new: row }] of Object.entries(rows)) {
        const text = row ? formatRow(uuid, row) : '';
        this.count(text.length - (changed.get(uuid)?.length ?? -UUID_LENGTH));
        changed.set(uuid, text);
      }
    }
  }

  /** The text of a monitor's first result, in pieces. */
  *format(): Generator<string> {
    yield '{';
    for (const [index, table] of [...new Set([...this.packed.keys(), ...this.changed.keys()])].entries()) {
      yield `${index > 0 ? ',' : ''}${formatJson(table)}:{`;
      let comma = '';
      for (const rows of this.listRows(table)) {
        const text = rows.filter(Boolean).join(',');
        if (text === '') continue;
        yield comma + text;
        comma = ',';
      }
      yield '}';
    }
    yield '}';
  }

  private *listRows(table: string): Generator<string[]> {
    const changed = this.changed.get(table);
    for (const packed of this.packed.get(table) ?? []) {
      const lines = inflateRawSync(packed).toString().split('\n');
      yield lines.filter((line) => !changed?.has(line.slice(1, 1 + UUID_LENGTH)));
    }
    yield [...(changed?.values() ?? [])];
  }

  private count(bytes: number): void {
    this.bytes += bytes;
    if (this.bytes > MOST_BYTES) throw new Error('the database is too large, or changes too fast');
  }
}
