import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { setFlagsFromString } from 'node:v8';
import * as z from 'zod/mini';
import { formatJson, parseJson } from '../../../schemas/json';
import { type OvsdbSchema, type RawSchema, reduceSchema } from '../../../schemas/ovsdb-schema';
import { codeOf } from '../system/errors';
import { noteStreamed } from '../system/garbage';
import { dial, type Endpoint } from './json-rpc';
import { JsonStream } from './json-stream';
import { listBatches, PacedCopy, selectBatch, selectUuids } from './paced-copy';
import type { Operation } from './transact';

const FOLLOWER_MILLISECONDS = 30_000;
/** Once the follower has its copy, no message is held, and any length passes. */
const LONGEST_MESSAGE = 8e6;
const HUNG_UP = ['ERR_STREAM_PREMATURE_CLOSE', 'ECONNRESET', 'EPIPE'];
const OWN_ID = 'baton';

const Message = z.object({
  id: z.optional(z.unknown()),
  method: z.optional(z.string()),
  params: z.optional(z.array(z.unknown())),
  result: z.optional(z.unknown()),
});
const Schema = z.looseObject({ name: z.string(), tables: z.unknown() });

const readMessage = (text: string): z.infer<typeof Message> => z.parse(Message, parseJson(text));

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

/** One session of the follower. It asks for schemas and then for monitors, and from then on only listens. */
class Translation {
  private columns: Record<string, string[]> | undefined;
  private served: OvsdbSchema | undefined;
  private monitorId: unknown;
  private isCopied = false;

  constructor(
    private readonly source: Socket,
    private readonly proxy: SchemaProxy,
    private readonly claim: () => void,
  ) {}

  /** A follower's monitor names no columns, and would get those that it lacks too. */
  translateRequest(text: string): string {
    const { id, method, params = [] } = readMessage(text);
    if (method !== 'monitor' || params[0] !== this.proxy.database || !this.columns) return text;
    this.monitorId = id;
    const tables = Object.entries(this.columns).map(([table, columns]) => [
      table,
      { columns, select: { initial: false } },
    ]);
    return formatJson({ id, method, params: [params[0], params[0], Object.fromEntries(tables)] });
  }

  async *translateReplies(chunks: AsyncIterable<Buffer>): AsyncGenerator<string | Buffer> {
    const messages = this.split(chunks);
    for await (const text of messages) {
      if (this.isCopied) {
        yield text;
        continue;
      }
      const { id, method, result } = readMessage(String(text));
      if (z.safeParse(Schema, result).data?.name === this.proxy.database) {
        this.claim();
        const schema = this.proxy.replaceSchema(result);
        this.served = reduceSchema(result);
        const tables = Object.entries(schema.tables);
        this.columns = Object.fromEntries(tables.map(([name, { columns }]) => [name, Object.keys(columns)]));
        yield formatJson({ id, result: schema, error: null });
      } else if (method === undefined && id === this.monitorId && result) yield* this.copy(messages);
      else yield text;
    }
  }

  private async *split(chunks: AsyncIterable<Buffer>): AsyncGenerator<string | Buffer> {
    const stream = new JsonStream();
    let held = 0;
    for await (const chunk of chunks) {
      const whole = this.isCopied && !stream.isInObject ? [chunk] : stream.push(chunk);
      noteStreamed(chunk.length);
      held = whole.length > 0 ? 0 : held + chunk.length;
      if (held > LONGEST_MESSAGE)
        throw new Error('a transaction, or the list of a table, is too long to hold');
      yield* whole;
    }
  }

  private async *copy(messages: AsyncGenerator<string | Buffer>): AsyncGenerator<string> {
    // V8 would let the garbage of the batches grow to several times the size of what is kept.
    setFlagsFromString('--optimize-for-size');
    const copy = new PacedCopy();
    const transact = (operations: Operation[]): AsyncGenerator<string, unknown> =>
      this.call(messages, copy, [this.proxy.database, ...operations]);
    for (const [table, names] of Object.entries(this.columns ?? {})) {
      for (const select of selectUuids(table, this.served?.tables[table]))
        for (const batch of listBatches(table, yield* transact([select])))
          copy.addBatch(batch, yield* transact(selectBatch(batch, names)));
    }
    yield `{"id":${formatJson(this.monitorId)},"error":null,"result":`;
    yield* copy.format();
    yield '}';
    this.isCopied = true;
  }

  /**
   * Gives what else comes meanwhile, such as the source's probes, and returns the results. A server sends a monitor's
   * changes before any reply, so none that a select has seen is still to come.
   */
  private async *call(
    messages: AsyncGenerator<string | Buffer>,
    copy: PacedCopy,
    transaction: unknown[],
  ): AsyncGenerator<string, unknown> {
    this.source.write(formatJson({ id: OWN_ID, method: 'transact', params: transaction }));
    for (;;) {
      const next = await messages.next();
      if (next.done) throw new Error('the source hung up during the copy');
      const text = String(next.value);
      const { id, method, params = [], result } = readMessage(text);
      if (id === OWN_ID) return result;
      if (method === 'update' && params[0] === this.proxy.database) copy.addChanges(params[1]);
      else yield text;
    }
  }
}

/** `claim` is called if this session is the one for the database. */
async function forward(follower: Socket, proxy: SchemaProxy, claim: () => void): Promise<void> {
  const source = await dial(proxy.source);
  try {
    // Nothing is sent to a server whose certificate has not been checked.
    await once(source, 'encrypted' in source ? 'secureConnect' : 'connect', {
      signal: AbortSignal.timeout(FOLLOWER_MILLISECONDS),
    });
    if (follower.destroyed) return;
    const [translation, requests] = [new Translation(source, proxy, claim), new JsonStream()];
    follower.once('close', () => source.destroy());
    follower.on('data', (chunk) => {
      try {
        for (const text of requests.push(chunk)) source.write(translation.translateRequest(text));
      } catch (error) {
        source.destroy(error as Error);
      }
    });
    await pipeline(source, (chunks: AsyncIterable<Buffer>) => translation.translateReplies(chunks), follower);
  } finally {
    source.destroy();
  }
}

/**
 * Stands between one follower and its source. It shows the follower another schema, and spares the source the stall
 * of giving a copy. It carries the database in a single stream, since a follower that reconnects wipes itself, and
 * ends with that. From OVS 3.3 on, the helper database has a session of its own.
 */
export async function startSchemaProxy(proxy: SchemaProxy): Promise<void> {
  const sessions = new Set<Socket>();
  let carrier: Socket | undefined;
  function end(error?: unknown): void {
    if (!server.listening) return;
    clearTimeout(unused);
    server.close();
    for (const socket of sessions) socket.destroySoon();
    proxy.onEnd(error);
  }
  async function serve(socket: Socket): Promise<void> {
    sessions.add(socket);
    try {
      await forward(socket, proxy, () => {
        if (carrier) throw new Error('the follower has asked for a second copy');
        carrier = socket;
        clearTimeout(unused);
      });
    } catch (error) {
      if (!HUNG_UP.includes(codeOf(error) ?? '')) end(error);
    }
    if (socket === carrier) end();
    sessions.delete(socket);
    socket.destroySoon();
  }
  const server = createServer((socket) => {
    socket.on('error', () => undefined);
    // One that says nothing only asks whether the proxy is there.
    socket.once(
      'readable',
      () => void (socket.readableLength > 0 && server.listening ? serve(socket) : socket.destroy()),
    );
  });
  rmSync(proxy.path, { force: true });
  await once(server.listen(proxy.path), 'listening');
  const unused = setTimeout(() => end(new Error('no follower came')), FOLLOWER_MILLISECONDS);
}

/** The kernel takes a connection for a frozen process too, so the proxy must end it. */
export async function isProxyOpen(path: string, milliseconds: number): Promise<boolean> {
  const socket = connect(path).end().resume();
  try {
    await once(socket, 'close', { signal: AbortSignal.timeout(milliseconds) });
    return true;
  } catch {
    socket.destroy();
    return false;
  }
}
