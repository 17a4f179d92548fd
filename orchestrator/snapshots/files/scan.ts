import { createHash, type Hash } from 'node:crypto';
import * as z from 'zod/mini';
import { messageOf } from '../../../agents/lib/system/errors';
import { positionColumnOf } from '../../../agents/lib/protocol/spec';
import type { PositionPlace } from '../../../agents/lib/ovsdb/compare-rows';
import { Damage } from '../../../agents/lib/ovsdb/records';
import { readMap } from '../../../agents/lib/ovsdb/transact';
import { type OvsdbSchema, parseSchema } from '../../../schemas/ovsdb-schema';
import { POSITION_KEY, PositionRecord } from '../../../schemas/position';
import { readRecord, valueOf } from '../../../schemas/record';
import { Sieve } from '../../../agents/lib/ovsdb/sieve';

// The standalone format of ovsdb(5): a schema record, then one record for each transaction.

const HEADER = /^OVSDB JSON (\d+) ([0-9a-f]{40})\n$/;
const LONGEST_HEADER = 80;
const NEWLINE = 0x0a;
/** Of the schema, and of one transaction's changes to the global table. */
const LARGEST_KEPT = 4 << 20;

/** The comments with which OVS writes all rows anew. Such a record's date is not that of a write. */
const REWRITE =
  /^(compacting database online|(compacted|converted) by ovsdb-|produced by "ovsdb-client backup")/;

const Rows = z.record(z.string(), z.nullable(z.record(z.string(), z.unknown())));

export interface Scan {
  bytes: number;
  sha256: string;
  /** The length of its whole records. A power cut may leave part of one more. */
  wholeBytes: number;
  schema: OvsdbSchema;
  /** The global row, with the map that holds the position. */
  row?: { uuid: string; map: Map<string, string> };
  record?: PositionRecord;
  /** In milliseconds since 1970. Unknown for a server's copy, and for a file that ends with its compaction. */
  lastWrite?: number;
}

class Scanner {
  readonly digest = createHash('sha256');
  bytes = 0;
  wholeBytes = 0;
  schema: OvsdbSchema | undefined;
  row: Scan['row'];
  lastWrite: number | undefined;
  private header = '';
  private body: { left: number; sha1: string; hash: Hash } | undefined;
  private kept: Buffer[] = [];
  private keptBytes = 0;
  private outline = '';
  private readonly sieve = new Sieve({
    open: (table) =>
      table === this.place?.globalTable
        ? (chunk, start, end) => this.keep(chunk.subarray(start, end))
        : undefined,
    end: (outline) => (this.outline = outline),
  });

  constructor(private readonly place: PositionPlace | undefined) {}

  push(chunk: Buffer): void {
    this.digest.update(chunk);
    for (let at = 0; at < chunk.length;) {
      const taken = this.body ? this.takeBody(this.body, chunk.subarray(at)) : this.takeHeader(chunk, at);
      at += taken;
      this.bytes += taken;
      if (this.body?.left === 0) this.endRecord(this.body);
    }
  }

  private takeHeader(chunk: Buffer, at: number): number {
    const newline = chunk.indexOf(NEWLINE, at);
    const end = Math.min(newline < 0 ? chunk.length : newline + 1, at + LONGEST_HEADER);
    this.header += chunk.toString('latin1', at, end);
    if (!this.header.endsWith('\n') && this.header.length < LONGEST_HEADER) return end - at;
    const [, length, sha1] = HEADER.exec(this.header) ?? [];
    if (sha1 === undefined) throw new Error('no record of a standalone OVSDB file begins there');
    this.header = '';
    this.body = { left: Number(length), sha1, hash: createHash('sha1') };
    return end - at;
  }

  private takeBody(body: NonNullable<Scanner['body']>, rest: Buffer): number {
    const part = rest.subarray(0, Math.min(body.left, rest.length));
    body.hash.update(part);
    body.left -= part.length;
    if (this.schema) this.sieve.push(part);
    else this.keep(part);
    return part.length;
  }

  private keep(part: Buffer): void {
    this.keptBytes += part.length;
    if (this.keptBytes > LARGEST_KEPT) throw new Error('its schema, or its global row, is larger than 4 MiB');
    this.kept.push(Buffer.from(part));
  }

  private endRecord({ hash, sha1 }: NonNullable<Scanner['body']>): void {
    if (hash.digest('hex') !== sha1) throw new Error('the record there does not match its checksum');
    const text = Buffer.concat(this.kept).toString();
    if (!this.schema) this.schema = parseSchema(text);
    else this.endTransaction(text);
    [this.body, this.kept, this.keptBytes, this.wholeBytes] = [undefined, [], 0, this.bytes];
  }

  private endTransaction(globalRows: string): void {
    const { _date, _comment, _is_diff } = JSON.parse(this.outline) as Record<string, unknown>;
    const isRewrite = typeof _comment === 'string' && REWRITE.test(_comment);
    this.lastWrite = typeof _date === 'number' && !isRewrite ? _date : undefined;
    if (globalRows !== '' && this.place)
      this.applyRows(globalRows, positionColumnOf(this.place), _is_diff === true);
  }

  /** A column in a record with `_is_diff` lists the pairs that come, go or change. */
  private applyRows(text: string, column: string, isDiff: boolean): void {
    for (const [uuid, change] of Object.entries(z.parse(Rows, JSON.parse(text)))) {
      if (change === null) {
        if (this.row?.uuid === uuid) this.row = undefined;
        continue;
      }
      if (this.row?.uuid !== uuid) this.row = { uuid, map: new Map() };
      if (change[column] === undefined) continue;
      const { map } = this.row;
      if (!isDiff) map.clear();
      for (const [key, value] of readMap(change[column])) {
        if (map.get(key) === value) map.delete(key);
        else map.set(key, value);
      }
    }
  }
}

/** Checks every record of a database file, and finds its schema and position, in memory that does not grow with it. */
export async function scanDatabase(chunks: AsyncIterable<Buffer>, place?: PositionPlace): Promise<Scan> {
  const scanner = new Scanner(place);
  for await (const chunk of chunks) {
    try {
      scanner.push(chunk);
    } catch (error) {
      throw new Damage(`at byte ${scanner.wholeBytes}, ${messageOf(error)}`);
    }
  }
  const { bytes, wholeBytes, schema, row, lastWrite, digest } = scanner;
  if (!schema) throw new Damage(bytes === 0 ? 'it is empty' : 'it ends before its schema does');
  const record = valueOf(readRecord(PositionRecord, row?.map.get(POSITION_KEY)));
  return { bytes, wholeBytes, sha256: digest.digest('hex'), schema, row, record, lastWrite };
}
