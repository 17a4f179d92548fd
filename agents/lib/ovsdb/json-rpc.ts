import { connect, type Socket } from 'node:net';
import * as z from 'zod/mini';
import { formatJson, parseJson } from '../../../schemas/json';
import { Deadline, TimeoutError } from '../system/deadline';
import { codeOf, messageOf } from '../system/errors';
import type { KeyFiles } from '../protocol/spec';
import { JsonScanner, type JsonVisitor } from './json-stream';
import { connectSecurely } from './tls';

export interface NetworkEndpoint {
  host: string;
  port: number;
  /** Set if the listener speaks TLS. */
  tls?: KeyFiles;
}

export type Endpoint = { path: string } | NetworkEndpoint;

/** No connection could be made, or it was lost. A server that is only slow gives a TimeoutError instead. */
export class ConnectionError extends Error {}

/** Nothing came back, not even a refusal. */
export class SilenceError extends ConnectionError {}

/** The server answered, and said no. */
export class RefusedError extends Error {}

const LONGEST_STREAM = 24 * 3_600_000;

const Message = z.object({
  id: z.optional(z.unknown()),
  method: z.optional(z.string()),
  params: z.optional(z.unknown()),
  result: z.optional(z.unknown()),
  error: z.optional(z.unknown()),
});

interface Call {
  resolve: (result: unknown) => void;
  reject: (error: Error) => void;
}

export async function dial(endpoint: Endpoint): Promise<Socket> {
  if ('path' in endpoint) return connect(endpoint.path);
  const { host, port, tls } = endpoint;
  return tls ? connectSecurely(host, port, tls) : connect({ host, port, noDelay: true });
}

/** One JSON-RPC 1.0 session, to a database socket or a control socket. */
export class JsonRpc {
  private readonly calls = new Map<unknown, Call>();
  private nextId = 0;
  private scanner = this.openScanner({ depth: 0 });
  private failure: Error | undefined;
  private listener: { notice: () => void; end: () => void } | undefined;

  private constructor(
    private readonly socket: Socket,
    readonly name: string,
  ) {
    socket.on('data', (chunk) => {
      try {
        this.scanner.push(chunk);
      } catch (error) {
        this.fail(new Error(`${name}: ${messageOf(error)}`));
      }
    });
    socket.on('error', (error) =>
      this.fail(new ConnectionError(`${name}: ${codeOf(error) ?? error.message}`)),
    );
    socket.on('close', () => this.fail(new ConnectionError(`${name}: the connection was closed`)));
  }

  /**
   * `deadline` bounds the kernel's part. A TLS handshake needs the server itself, which may be busy, so it
   * counts towards the first call.
   */
  static async open(endpoint: Endpoint, deadline: Deadline): Promise<JsonRpc> {
    const name = 'path' in endpoint ? endpoint.path : `${endpoint.host} port ${endpoint.port}`;
    const socket = await dial(endpoint).catch((error: unknown) => {
      throw new ConnectionError(`cannot connect to ${name}: ${messageOf(error)}`);
    });
    if ('encrypted' in socket) {
      // Nothing is sent to a server whose certificate has not been checked.
      socket.cork();
      socket.once('secureConnect', () => socket.uncork());
    }
    return new Promise((resolve, reject) => {
      const giveUp = (why: string, Kind = ConnectionError): void => {
        clearTimeout(timer);
        socket.destroy();
        reject(new Kind(`cannot connect to ${name}: ${why}`));
      };
      const timer = setTimeout(() => giveUp('no answer', SilenceError), deadline.left);
      socket.once('error', (error) => giveUp(codeOf(error) ?? error.message));
      socket.once('connect', () => {
        clearTimeout(timer);
        socket.removeAllListeners('error');
        resolve(new JsonRpc(socket, name));
      });
    });
  }

  call(method: string, params: unknown[], deadline: Deadline): Promise<unknown> {
    if (this.failure) return Promise.reject(this.failure);
    const id = this.nextId++;
    let timer: NodeJS.Timeout;
    return new Promise((resolve, reject) => {
      timer = setTimeout(
        () => reject(new TimeoutError(`${this.name} did not answer ${method} in time`)),
        deadline.left,
      );
      this.calls.set(id, { resolve, reject });
      this.socket.write(formatJson({ id, method, params }));
    }).finally(() => {
      clearTimeout(timer);
      this.calls.delete(id);
    });
  }

  /**
   * The first call of a session, for an answer too large to hold: the inner objects of every message go to `visitor`
   * instead. It fails once the server has said nothing for `silence` milliseconds.
   */
  async stream(method: string, params: unknown[], visitor: JsonVisitor, silence: number): Promise<void> {
    this.scanner = this.openScanner(visitor);
    this.socket.setTimeout(silence, () => this.fail(new TimeoutError(`${this.name} fell silent`)));
    await this.call(method, params, Deadline.after(LONGEST_STREAM));
  }

  /** Sends the requests in one write, so that the server finds them all at once. */
  callTogether(requests: [method: string, params: unknown[]][], deadline: Deadline): Promise<unknown[]> {
    this.socket.cork();
    const calls = requests.map(([method, params]) => this.call(method, params, deadline));
    this.socket.uncork();
    return Promise.all(calls);
  }

  /** Calls `notice` at each notification, such as a monitor's update, and resolves when the session ends. */
  listen(notice: () => void): Promise<void> {
    return this.failure ? Promise.resolve() : new Promise((end) => (this.listener = { notice, end }));
  }

  close(): void {
    // A server warns of each TLS session that just breaks off. One that owes an answer may not be reading.
    if ('authorized' in this.socket && this.socket.authorized === true && this.calls.size === 0)
      this.socket.destroySoon();
    else this.socket.destroy();
  }

  private openScanner(visitor: JsonVisitor): JsonScanner {
    const end = (text: string): void => this.receive(z.parse(Message, parseJson(text)));
    return new JsonScanner({ ...visitor, end }, 'the answer is not JSON-RPC');
  }

  private receive({ id, method, params, result, error }: z.infer<typeof Message>): void {
    if (method === 'echo') this.socket.write(formatJson({ id, result: params, error: null }));
    else if (method !== undefined) this.listener?.notice();
    if (method !== undefined) return;
    const call = this.calls.get(id);
    if (error === null || error === undefined) call?.resolve(result);
    else
      call?.reject(
        new RefusedError(`${this.name}: ${typeof error === 'string' ? error.trim() : formatJson(error)}`),
      );
  }

  private fail(error: Error): void {
    this.failure ??= error;
    for (const call of this.calls.values()) call.reject(this.failure);
    this.socket.destroy();
    this.listener?.end();
  }
}

/** Runs `use` on a session of its own, which is closed afterwards, or once `signal` is aborted. */
export async function withSession<T>(
  endpoint: Endpoint,
  connectBy: Deadline,
  use: (session: JsonRpc) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const session = await JsonRpc.open(endpoint, connectBy);
  const close = (): void => session.close();
  signal?.addEventListener('abort', close);
  try {
    signal?.throwIfAborted();
    return await use(session);
  } finally {
    signal?.removeEventListener('abort', close);
    close();
  }
}
