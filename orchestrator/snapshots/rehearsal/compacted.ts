import { type FileHandle, open } from 'node:fs/promises';
import { parseJson } from '../../../schemas/json';
import { type OvsdbSchema, parseSchema } from '../../../schemas/ovsdb-schema';
import type { Row } from '../../../schemas/datum';
import { ObjectSplitter } from '../../../agents/lib/ovsdb/object-splitter';
import { listRecords, readChunks, readSpan, type Span } from '../../../agents/lib/ovsdb/records';

/** A compacted database file: a schema, and one transaction that inserts every row. It is read a row at a time. */
export class Compacted {
  private constructor(
    private readonly file: FileHandle,
    readonly schema: OvsdbSchema,
    private readonly tables: Map<string, Span & { rows: number }>,
    private readonly signal: AbortSignal | undefined,
  ) {}

  static async use<T>(
    path: string,
    signal: AbortSignal | undefined,
    use: (data: Compacted) => Promise<T>,
  ): Promise<T> {
    const file = await open(path);
    try {
      const records: Span[] = [];
      for await (const record of listRecords(file)) records.push(record);
      const [schema, data] = records;
      if (!schema || !data || records.length > 2) throw new Error(`${path} is not a compacted database`);
      const tables = new Map<string, Span & { rows: number }>();
      const splitter = new ObjectSplitter(false);
      for await (const chunk of readChunks(file, data, signal)) {
        splitter.push(chunk, ({ key, start, end, children }) => {
          tables.set(key, { start: data.start + start, end: data.start + end, rows: children });
        });
      }
      const text = (await readSpan(file, schema)).toString();
      return await use(new Compacted(file, parseSchema(text), tables, signal));
    } finally {
      await file.close();
    }
  }

  count(table: string): number {
    return this.tables.get(table)?.rows ?? 0;
  }

  /** A row lacks the columns that hold their default. */
  async eachRow(table: string, visit: (uuid: string, row: Row) => void): Promise<void> {
    const span = this.tables.get(table);
    if (!span) return;
    const splitter = new ObjectSplitter(true);
    for await (const chunk of readChunks(this.file, span, this.signal)) {
      splitter.push(chunk, ({ key, text }) => visit(key, parseJson(text) as Row));
    }
  }
}
