import type { FileHandle } from 'node:fs/promises';
import { parseJson } from '../../../schemas/json';
import type { OvsdbSchema } from '../../../schemas/ovsdb-schema';
import type { Row } from '../../../schemas/datum';
import { JsonScanner } from '../../../agents/lib/ovsdb/json-stream';
import {
  listRecords,
  readChunks,
  readSchemaRecord,
  type Span,
  withFile,
} from '../../../agents/lib/ovsdb/records';

/** A compacted database file: a schema, and one transaction that inserts every row. Unlike `Replay`, it holds nothing for a row. */
export class Compacted {
  private constructor(
    private readonly file: FileHandle,
    readonly schema: OvsdbSchema,
    private readonly tables: Map<string, Span & { rows: number }>,
    private readonly signal: AbortSignal | undefined,
  ) {}

  static use<T>(
    path: string,
    signal: AbortSignal | undefined,
    use: (data: Compacted) => Promise<T>,
  ): Promise<T> {
    return withFile(path, async (file) => {
      const records: Span[] = [];
      for await (const record of listRecords(file)) records.push(record);
      const [schema, data] = records;
      if (!schema || !data || records.length > 2) throw new Error(`${path} is not a compacted database`);
      const tables = new Map<string, Span & { rows: number }>();
      let rows = 0;
      const scanner = new JsonScanner({
        depth: 2,
        member([table = '', uuid], start, end) {
          if (uuid === undefined)
            tables.set(table, { start: data.start + start, end: data.start + end, rows });
          rows = uuid === undefined ? 0 : rows + 1;
        },
      });
      for await (const chunk of readChunks(file, data, signal)) scanner.push(chunk);
      return use(new Compacted(file, await readSchemaRecord(file, schema), tables, signal));
    });
  }

  count(table: string): number {
    return this.tables.get(table)?.rows ?? 0;
  }

  /** A row lacks the columns that hold their default. */
  async eachRow(table: string, visit: (uuid: string, row: Row) => void): Promise<void> {
    const span = this.tables.get(table);
    if (!span) return;
    const pieces: Buffer[] = [];
    const scanner = new JsonScanner({
      depth: 1,
      text: (_, chunk, start, end) => pieces.push(Buffer.from(chunk.subarray(start, end))),
      member: ([uuid = '']) => visit(uuid, parseJson(Buffer.concat(pieces.splice(0)).toString()) as Row),
    });
    for await (const chunk of readChunks(this.file, span, this.signal)) scanner.push(chunk);
  }
}
