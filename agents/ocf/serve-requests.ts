import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { dirname } from 'node:path';
import { isSea } from 'node:sea';
import * as z from 'zod/mini';
import { messageOf } from '../lib/system/errors';
import { readIfThere, stampOf } from '../lib/system/files';
import { JsonStream } from '../lib/ovsdb/json-stream';
import type { ActionContext } from './agent';
import { watcherSocket, type Request, REQUESTS, settingsOf } from './watcher';
import { runFile } from '../lib/system/run-folder';
import { type Caller, DECLINED } from './run-in-watcher';

const Call = z.object({ id: z.unknown(), method: z.enum(REQUESTS), params: z.array(z.string()) });

export interface Service {
  /** False once this process has lost its place to a newer one, or has given it up. */
  isInCharge: () => boolean;
  /** Resolves once every request that has come has its answer. */
  drain: () => Promise<unknown>;
}

/**
 * Takes the place of any other watcher, and has `handle` answer each request. It gives the place up when
 * its program is replaced or a caller's clone-max and parameters are not those that it was started with.
 */
export async function serveRequests(
  context: ActionContext,
  handle: (request: Request, caller: Caller) => Promise<void>,
): Promise<Service> {
  const [socket, turnFile] = [watcherSocket(context), runFile(context, 'watcher.pid')];
  const program = isSea() ? process.execPath : (process.argv[1] ?? '');
  const stamp = stampOf(program);
  const pending = new Set<Promise<unknown>>();
  let outdated = false;
  const isInCharge = (): boolean => !outdated && readIfThere(turnFile) === String(process.pid);

  async function serve(text: string, connection: Socket, gone: AbortSignal): Promise<void> {
    const { id, method, params } = z.parse(Call, JSON.parse(text));
    // Pacemaker spells an empty list as a space.
    const [settings = '', timeout, promoting = '', stopping = ''] = params;
    const send = (result: string | null, error: string | null = null): Promise<void> =>
      new Promise((resolve) => connection.write(JSON.stringify({ id, result, error }), () => resolve()));
    outdated ||= stampOf(program) !== stamp || settings !== settingsOf(context);
    if (!isInCharge())
      return method === 'wake' || method === 'ping' ? send(null, 'this process is outdated') : send(DECLINED);
    const timeoutMilliseconds = Number(timeout) || context.invocation.timeoutMilliseconds;
    const { node, guest = node } = context.invocation;
    const hasSuccessor = !['', guest].includes(promoting.trim()) && stopping.trim() === '';
    await handle(method, { timeoutMilliseconds, hasSuccessor, gone, answer: send }).catch((error: unknown) =>
      send(null, messageOf(error)),
    );
  }

  const server = createServer((connection) => {
    const [stream, gone] = [new JsonStream(), new AbortController()];
    const receive = async (chunk: Buffer): Promise<void> => {
      for (const text of stream.push(chunk)) await serve(text, connection, gone.signal);
    };
    connection.on('data', (chunk) => {
      const served = receive(chunk).catch(() => connection.destroy());
      pending.add(served);
      void served.finally(() => pending.delete(served));
    });
    connection.on('error', () => connection.destroy()).on('close', () => gone.abort());
  });
  mkdirSync(dirname(socket), { recursive: true, mode: 0o700 });
  writeFileSync(turnFile, String(process.pid));
  rmSync(socket, { force: true });
  await once(server.listen(socket), 'listening');
  return { isInCharge, drain: () => Promise.all(pending) };
}
