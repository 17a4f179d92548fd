import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, closeSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { connect, type Socket } from 'node:net';
import { Deadline } from '../../../agents/lib/system/deadline';
import { formatDatabaseFile, formatHeader } from '../../../agents/lib/ovsdb/database-file';
import { JsonScanner } from '../../../agents/lib/ovsdb/json-stream';
import { type NetworkEndpoint, withSession } from '../../../agents/lib/ovsdb/json-rpc';
import { connectSecurely } from '../../../agents/lib/ovsdb/tls';
import { formatJson } from '../../../schemas/json';
import { reduceSchema } from '../../../schemas/ovsdb-schema';
import { readChunks } from '../../../agents/lib/ovsdb/records';
import { noteStreamed } from '../../nodes/garbage';

// `ovsdb-client backup` gives the same rows, but holds them all in memory, at many times their size.

const CONNECT_LIMIT = 5000;
/** A server says nothing while it puts a copy together, whoever that is for. */
const SILENCE = 300_000;
const CALL = 'baton-snapshot';
/** In `"result": {TABLE: {UUID: {"initial": ROW}}}`, the object that a file does without. */
const WRAPPER_DEPTH = 3;
const LONGEST_ERROR = 1000;

async function dial({ host, port, tls }: NetworkEndpoint, signal?: AbortSignal): Promise<Socket> {
  const socket = tls ? await connectSecurely(host, port, tls) : connect({ host, port });
  socket.setTimeout(SILENCE, () => socket.destroy(new Error(`${host} port ${port} fell silent`)));
  try {
    await once(socket, tls ? 'secureConnect' : 'connect', { signal });
  } catch (error) {
    socket.destroy();
    throw error;
  }
  return socket;
}

/** monitor_cond answers with every row as of one moment, and leaves out default values. */
function askForRows(schema: unknown): string {
  const { name, tables } = reduceSchema(schema);
  const requests = Object.entries(tables).map(([table, { columns }]) => {
    const kept = Object.keys(columns).filter((column) => !columns[column]?.ephemeral);
    return [table, [{ columns: kept }]] as const;
  });
  const params = [name, null, Object.fromEntries(requests)];
  return formatJson({ id: CALL, method: 'monitor_cond', params });
}

/** Gives `write` the rows as the text of one transaction. What it is given is written over afterwards. */
async function receiveRows(socket: Socket, write: (bytes: Buffer) => void): Promise<void> {
  let batch = Buffer.alloc(0);
  let filled = 0;
  let complaint = '';
  let answer: { id?: unknown; error?: unknown } | undefined;
  const scanner = new JsonScanner({
    depth: WRAPPER_DEPTH + 1,
    text(path, chunk, start, end) {
      if (path[0] === 'result' && path.length !== WRAPPER_DEPTH)
        filled += chunk.copy(batch, filled, start, end);
      if (path[0] === 'error' && complaint.length < LONGEST_ERROR)
        complaint += chunk.toString('utf8', start, end);
    },
    end(outline) {
      const message = JSON.parse(outline) as NonNullable<typeof answer>;
      if (message.id === CALL) answer = message;
    },
  });
  for await (const chunk of socket as AsyncIterable<Buffer>) {
    if (batch.length < chunk.length) batch = Buffer.allocUnsafe(chunk.length);
    filled = 0;
    scanner.push(chunk);
    noteStreamed(chunk.length);
    write(batch.subarray(0, filled));
    if (answer) break;
  }
  if (!answer) throw new Error('the connection was closed before the last row');
  if (answer.error !== null && answer.error !== undefined)
    throw new Error(`the server refused: ${complaint || formatJson(answer.error)}`);
}

const fetchSchema = (endpoint: NetworkEndpoint, database: string): Promise<unknown> =>
  withSession(endpoint, Deadline.after(CONNECT_LIMIT), (session) =>
    session.call('get_schema', [database], Deadline.after(SILENCE)),
  );

/** A record's header comes before it and holds its checksum, so the rows wait in a file of their own. */
async function saveRows(socket: Socket, file: string): Promise<{ bytes: number; sha1: string }> {
  const hash = createHash('sha1');
  const descriptor = openSync(file, 'w', 0o600);
  let bytes = 0;
  const write = (part: Buffer): void => {
    hash.update(part);
    bytes += part.length;
    writeFileSync(descriptor, part);
  };
  try {
    await receiveRows(socket, write);
    write(Buffer.from('\n'));
  } finally {
    closeSync(descriptor);
  }
  return { bytes, sha1: hash.digest('hex') };
}

/** Writes a served database as a standalone file, with its rows' UUIDs. The server stalls while it puts it together. */
export async function exportDatabase(
  endpoint: NetworkEndpoint,
  database: string,
  to: string,
  signal?: AbortSignal,
): Promise<void> {
  const schema = await fetchSchema(endpoint, database);
  const rowsFile = `${to}.rows`;
  const socket = await dial(endpoint, signal);
  const hangUp = (): void => void socket.destroy(new Error('interrupted'));
  signal?.addEventListener('abort', hangUp);
  try {
    socket.write(askForRows(schema));
    const { bytes, sha1 } = await saveRows(socket, rowsFile);
    if (formatJson(await fetchSchema(endpoint, database)) !== formatJson(schema))
      throw new Error('its schema changed meanwhile');
    writeFileSync(to, formatDatabaseFile(schema), { mode: 0o600 });
    appendFileSync(to, formatHeader(bytes, sha1));
    const rows = await open(rowsFile);
    try {
      for await (const chunk of readChunks(rows, { start: 0, end: bytes }, signal)) appendFileSync(to, chunk);
    } finally {
      await rows.close();
    }
  } finally {
    signal?.removeEventListener('abort', hangUp);
    socket.destroy();
    rmSync(rowsFile, { force: true });
  }
}
