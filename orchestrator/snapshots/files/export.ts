import { createHash } from 'node:crypto';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { formatDatabaseFile, formatHeader } from '../../../agents/lib/ovsdb/database-file';
import {
  ConnectionError,
  type Endpoint,
  type JsonRpc,
  RefusedError,
  withSession,
} from '../../../agents/lib/ovsdb/json-rpc';
import type { JsonVisitor } from '../../../agents/lib/ovsdb/json-stream';
import { Deadline } from '../../../agents/lib/system/deadline';
import { formatJson } from '../../../schemas/json';
import { type OvsdbSchema, reduceSchema } from '../../../schemas/ovsdb-schema';
import { noteStreamed } from '../../../agents/lib/system/garbage';
import { readPlainFile } from './copy';

// `ovsdb-client backup` gives the same rows, but holds them all in memory, at many times their size.

const CONNECT_LIMIT = 5000;
/** A server says nothing while it puts a copy together, whoever that is for. */
const SILENCE = 300_000;
/** In `"result": {TABLE: {UUID: {"initial": ROW}}}`, the object that a file does without. */
const WRAPPER_DEPTH = 3;
const LONGEST_ERROR = 1000;
const BATCH_BYTES = 256 << 10;

/**
 * Gives `write` the rows as the text of one transaction. What it is given is written over afterwards. monitor_cond
 * answers with every row as of one moment, and leaves out default values.
 */
async function receiveRows(
  session: JsonRpc,
  { name, tables }: OvsdbSchema,
  write: (bytes: Buffer) => void,
): Promise<void> {
  const requests = Object.entries(tables).map(([table, { columns }]) => {
    const kept = Object.keys(columns).filter((column) => !columns[column]?.ephemeral);
    return [table, [{ columns: kept }]] as const;
  });
  const batch = Buffer.allocUnsafe(BATCH_BYTES);
  let [filled, complaint] = [0, ''];
  const text: JsonVisitor['text'] = (path, chunk, start, end) => {
    if (path[0] === 'error' && complaint.length < LONGEST_ERROR)
      complaint += chunk.toString('utf8', start, end);
    if (path[0] !== 'result' || path.length === WRAPPER_DEPTH) return;
    for (let at = start; at < end;) {
      const copied = chunk.copy(batch, filled, at, end);
      at += copied;
      filled = (filled + copied) % BATCH_BYTES;
      if (filled === 0) write(batch);
    }
  };
  const params = [name, null, Object.fromEntries(requests)];
  await session
    .stream('monitor_cond', params, { depth: WRAPPER_DEPTH + 1, text }, SILENCE)
    .catch((error: unknown) => {
      if (error instanceof RefusedError) throw new Error(`the server refused: ${complaint || error.message}`);
      throw error instanceof ConnectionError ? new Error(`${error.message} before the last row`) : error;
    });
  write(batch.subarray(0, filled));
  write(Buffer.from('\n'));
}

/** Gives the header of the record that `file` then holds. */
async function saveRows(session: JsonRpc, schema: OvsdbSchema, file: string): Promise<string> {
  const [hash, descriptor] = [createHash('sha1'), openSync(file, 'w', 0o600)];
  let bytes = 0;
  try {
    await receiveRows(session, schema, (part) => {
      hash.update(part);
      bytes += part.length;
      writeFileSync(descriptor, part);
      noteStreamed(part.length);
    });
  } finally {
    closeSync(descriptor);
  }
  return formatHeader(bytes, hash.digest('hex'));
}

/** Writes a served database as a standalone file, with its rows' UUIDs. The server stalls while it puts it together. */
export async function exportDatabase(
  endpoint: Endpoint,
  database: string,
  to: string,
  signal?: AbortSignal,
): Promise<void> {
  const connect = <T>(use: (session: JsonRpc) => Promise<T>): Promise<T> =>
    withSession(endpoint, Deadline.after(CONNECT_LIMIT), use, signal);
  const fetchSchema = (): Promise<unknown> =>
    connect((session) => session.call('get_schema', [database], Deadline.after(SILENCE)));
  const schema = await fetchSchema();
  // A record's header comes before it and holds its checksum, so the rows wait in a file of their own.
  const rows = `${to}.rows`;
  try {
    const header = await connect((session) => saveRows(session, reduceSchema(schema), rows));
    if (formatJson(await fetchSchema()) !== formatJson(schema))
      throw new Error('its schema changed meanwhile');
    await writeFile(to, [formatDatabaseFile(schema), header], { mode: 0o600 });
    await writeFile(to, readPlainFile(rows, signal), { flag: 'a' });
  } finally {
    await rm(rows, { force: true });
  }
}
