import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import * as z from 'zod/mini';
import { formatJson, parseJson } from '../../../schemas/json';
import type { RawSchema } from '../../../schemas/ovsdb-schema';
import { dial, type Endpoint } from './json-rpc';
import { JsonStream } from './json-stream';

const FOLLOWER_MILLISECONDS = 30_000;

const SchemaReply = z.object({
  id: z.unknown(),
  result: z.looseObject({ name: z.string(), tables: z.unknown() }),
});

const MonitorRequest = z.object({
  id: z.unknown(),
  method: z.literal('monitor'),
  params: z.array(z.unknown()),
});

export interface SchemaProxy {
  /** The socket to listen on. */
  path: string;
  source: Endpoint;
  database: string;
  /** What to tell the follower, given the source's schema. If it throws, the stream ends with no row sent. */
  replaceSchema: (schema: unknown) => RawSchema;
  /** `error` is absent if either side just hung up. */
  onEnd: (error?: unknown) => void;
}

/** A follower's request names no columns, and would get those that it lacks too. */
function nameColumns(text: string, { name, tables }: RawSchema): string {
  const request = z.safeParse(MonitorRequest, parseJson(text)).data;
  if (request?.params[0] !== name) return text;
  const wanted = Object.entries(tables).map(([table, { columns }]) => [
    table,
    { columns: Object.keys(columns) },
  ]);
  return formatJson({ ...request, params: [name, request.params[1], Object.fromEntries(wanted)] });
}

/** A follower asks for rows only once it has every schema, so no long message is ever parsed. */
function join(source: Socket, follower: Socket, { database, replaceSchema }: SchemaProxy): void {
  let schema: RawSchema | undefined;
  function replaceReply(text: string): string {
    const reply = z.safeParse(SchemaReply, parseJson(text)).data;
    if (reply?.result.name !== database) return text;
    schema = replaceSchema(reply.result);
    return formatJson({ id: reply.id, result: schema, error: null });
  }
  function pass(messages: JsonStream, chunk: Buffer, to: Socket, change: (text: string) => string): void {
    try {
      for (const text of messages.push(chunk)) to.write(change(text));
    } catch (error) {
      source.destroy(error as Error);
    }
  }
  const [requests, replies] = [new JsonStream(), new JsonStream()];
  follower.on('data', (chunk) =>
    pass(requests, chunk, source, (text) => (schema ? nameColumns(text, schema) : text)),
  );
  source.on('data', function inspect(chunk: Buffer) {
    pass(replies, chunk, follower, replaceReply);
    if (schema && !replies.isInObject) source.off('data', inspect).pipe(follower);
  });
}

async function relay(follower: Socket, proxy: SchemaProxy): Promise<void> {
  const source = await dial(proxy.source);
  follower.once('close', () => source.destroy());
  try {
    // Nothing is sent to a server whose certificate has not been checked.
    await once(source, 'encrypted' in source ? 'secureConnect' : 'connect', {
      signal: AbortSignal.timeout(FOLLOWER_MILLISECONDS),
    });
    join(source, follower, proxy);
    if (!follower.destroyed) await once(source, 'close');
  } finally {
    source.destroy();
  }
}

/**
 * Stands between one follower and its source, and changes only the schema that one sees of the other. It carries a single
 * stream, since a follower that reconnects wipes itself. Its socket takes connections for as long as that lasts.
 */
export async function startSchemaProxy(proxy: SchemaProxy): Promise<void> {
  let isTaken = false;
  const server = createServer((socket) => {
    socket.on('error', () => undefined);
    socket.once('readable', () => {
      // One that says nothing is only asking whether the proxy is there.
      if (isTaken || socket.readableLength === 0) return void socket.destroy();
      isTaken = true;
      clearTimeout(unused);
      void relay(socket, proxy)
        .then(() => end(), end)
        .finally(() => socket.end());
    });
  });
  const end = (error?: unknown): void => {
    server.close();
    proxy.onEnd(error);
  };
  rmSync(proxy.path, { force: true });
  await once(server.listen(proxy.path), 'listening');
  const unused = setTimeout(() => end(new Error('no follower came')), FOLLOWER_MILLISECONDS);
}
