import { deflateRawSync, inflateRawSync } from 'node:zlib';
import * as z from 'zod/mini';
import { formatJson } from '../../../schemas/json';
import type { Table } from '../../../schemas/ovsdb-schema';
import { noteStreamed } from '../system/garbage';
import type { Operation } from './transact';

// A server answers no one while it builds a monitor's first reply, which takes seconds for a large database. So that
// reply is put together from many small selects. They see different moments, but a monitor that was opened before
// them tells of every row that has changed since, whole, and its word replaces theirs.

const SLICES = 32;
const ROWS_PER_BATCH = 250;
/** Of the packed rows and the changes together. 200,000 logical flows take about a sixth of it. */
const MOST_BYTES = 40e6;
const UUID_LENGTH = 36;

const Row = z.record(z.string(), z.unknown());
const Listed = z.array(z.object({ rows: z.array(z.unknown()) }));
const Selected = z.array(z.object({ rows: z.array(Row) }));
const Changes = z.record(z.string(), z.record(z.string(), z.object({ new: z.optional(Row) })));

/** Some of a table's rows, by their UUIDs run together. */
export interface Batch {
  table: string;
  uuids: string;
}

/** The column that cuts a table into the most even slices, as far as its schema tells: the narrowest integer. */
function findSlicer({ columns }: Table): { column: string; min: number; max: number } | undefined {
  const bounded = Object.entries(columns).flatMap(([column, { key, value, min, max }]) =>
    key.type === 'integer' && !value && min === 1 && max === 1 && key.max !== undefined
      ? { column, min: Number(key.min ?? 0), max: Number(key.max) }
      : [],
  );
  return bounded
    .sort((a, b) => a.max - a.min - (b.max - b.min))
    .find(({ min, max }) => max - min >= SLICES / 2);
}

/** Selects that together list every row of a table. */
export function selectUuids(table: string, schema: Table | undefined): Operation[] {
  const select = (where: unknown[]): Operation => ({ op: 'select', table, where, columns: ['_uuid'] });
  const slicer = schema && findSlicer(schema);
  if (!slicer) return [select([])];
  const { column, min, max } = slicer;
  const boundOf = (slice: number): number => min + slice * Math.ceil((max - min + 1) / SLICES);
  return Array.from({ length: SLICES }, (_, slice) =>
    select([
      ...(slice > 0 ? [[column, '>=', boundOf(slice)]] : []),
      ...(slice < SLICES - 1 && boundOf(slice + 1) <= max ? [[column, '<', boundOf(slice + 1)]] : []),
    ]),
  ).filter((_, slice) => boundOf(slice) <= max);
}

/** `results` are those of one of `selectUuids`. */
export function listBatches(table: string, results: unknown): Batch[] {
  const [listed] = z.safeParse(Listed, results).data ?? [];
  if (!listed) throw new Error(`cannot list the rows of ${table}`);
  const uuids = (listed.rows as { _uuid: string[] }[]).map(({ _uuid }) => _uuid[1]);
  return Array.from({ length: Math.ceil(uuids.length / ROWS_PER_BATCH) }, (_, at) => ({
    table,
    uuids: uuids.slice(at * ROWS_PER_BATCH, (at + 1) * ROWS_PER_BATCH).join(''),
  }));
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
        noteStreamed(text.length);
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
