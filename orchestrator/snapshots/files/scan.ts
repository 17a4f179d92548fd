import { createHash } from 'node:crypto';
import * as z from 'zod/mini';
import { messageOf } from '../../../agents/lib/system/errors';
import { positionColumnOf } from '../../../agents/lib/protocol/spec';
import type { PositionPlace } from '../../../agents/lib/ovsdb/compare-rows';
import { JsonScanner } from '../../../agents/lib/ovsdb/json-stream';
import { Damage, RecordParser } from '../../../agents/lib/ovsdb/records';
import { readMap } from '../../../agents/lib/ovsdb/transact';
import { type OvsdbSchema, parseSchema } from '../../../schemas/ovsdb-schema';
import { POSITION_KEY, PositionRecord } from '../../../schemas/position';
import { readRecord, valueOf } from '../../../schemas/record';
import { readPlainFile } from './copy';

/** Of the schema, and of one transaction's changes to the global table. */
const LARGEST_KEPT = 4 << 20;

/** The comments with which OVS writes all rows anew. Such a record's date is not that of a write. */
const REWRITE =
  /^(compacting database online|(compacted|converted) by ovsdb-|produced by "ovsdb-client backup")/;

const FAULTS = {
  header: 'no record of a standalone OVSDB file begins there',
  checksum: 'the record there does not match its checksum',
};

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

/** A column in a record with `_is_diff` lists the pairs that come, go or change. */
function applyRows(before: Scan['row'], text: string, column: string, isDiff: boolean): Scan['row'] {
  let row = before;
  for (const [uuid, change] of Object.entries(z.parse(Rows, JSON.parse(text)))) {
    if (change === null) {
      if (row?.uuid === uuid) row = undefined;
      continue;
    }
    if (row?.uuid !== uuid) row = { uuid, map: new Map() };
    if (change[column] === undefined) continue;
    if (!isDiff) row.map.clear();
    for (const [key, value] of readMap(change[column])) {
      if (row.map.get(key) === value) row.map.delete(key);
      else row.map.set(key, value);
    }
  }
  return row;
}

/** Keeps `found` up to date with each good record, of which it holds only the schema or the global table. */
function followRecords(found: Partial<Scan>, place: PositionPlace | undefined): RecordParser {
  const kept: Buffer[] = [];
  let [keptBytes, outline] = [0, ''];
  function keep(piece: Buffer): void {
    keptBytes += piece.length;
    if (keptBytes > LARGEST_KEPT) throw new Error('its schema, or its global row, is larger than 4 MiB');
    kept.push(Buffer.from(piece));
  }
  function takeTransaction(globalRows: string): void {
    const { _date, _comment, _is_diff } = JSON.parse(outline) as Record<string, unknown>;
    const isRewrite = typeof _comment === 'string' && REWRITE.test(_comment);
    found.lastWrite = typeof _date === 'number' && !isRewrite ? _date : undefined;
    if (globalRows !== '' && place)
      found.row = applyRows(found.row, globalRows, positionColumnOf(place), _is_diff === true);
  }
  const transactions = new JsonScanner({
    depth: 1,
    text([table], chunk, start, end) {
      if (table === place?.globalTable) keep(chunk.subarray(start, end));
    },
    end: (text) => (outline = text),
  });
  return new RecordParser({
    body: (piece) => (found.schema ? transactions.push(piece) : keep(piece)),
    record() {
      const text = Buffer.concat(kept.splice(0)).toString();
      keptBytes = 0;
      if (found.schema) takeTransaction(text);
      else found.schema = parseSchema(text);
    },
  });
}

/** Checks every record of a database file, and finds its schema and position, in memory that does not grow with it. */
export async function scanDatabase(chunks: AsyncIterable<Buffer>, place?: PositionPlace): Promise<Scan> {
  const found: Partial<Scan> = {};
  const [records, digest] = [followRecords(found, place), createHash('sha256')];
  let bytes = 0;
  for await (const chunk of chunks) {
    digest.update(chunk);
    bytes += chunk.length;
    try {
      records.push(chunk);
      if (records.fault) throw new Error(FAULTS[records.fault]);
    } catch (error) {
      throw new Damage(`at byte ${records.end}, ${messageOf(error)}`);
    }
  }
  const { schema, row, lastWrite } = found;
  if (!schema) throw new Damage(bytes === 0 ? 'it is empty' : 'it ends before its schema does');
  const record = valueOf(readRecord(PositionRecord, row?.map.get(POSITION_KEY)));
  return { bytes, wholeBytes: records.end, sha256: digest.digest('hex'), schema, row, record, lastWrite };
}

export const scanFile = (path: string, place: PositionPlace, signal?: AbortSignal): Promise<Scan> =>
  scanDatabase(readPlainFile(path, signal), place);
