import { once } from 'node:events';
import { connect, createServer, type Server } from 'node:net';
import { Deadline } from '../../lib/system/deadline';
import { codeOf, messageOf } from '../../lib/system/errors';
import type { Problem } from '../../../schemas/member-report';

// Nothing listens on the peer ports yet, and a firewall that rejects looks just like that. So every node
// listens on them for a moment, and calls every other. Each side of a call says its node's name.

/** Outlasts the difference between two nodes' logins. */
const PATIENCE_MILLISECONDS = 20_000;
const CALL_MILLISECONDS = 3000;

async function listen(host: string, port: number, node: string, callers: Set<string>): Promise<Server> {
  const server = createServer((socket) => {
    socket.on('error', () => undefined).setTimeout(CALL_MILLISECONDS, () => socket.destroy());
    socket.once('data', (name) => socket.end(node, () => callers.add(`${name.toString()} ${port}`)));
  });
  await once(server.listen({ host, port }), 'listening');
  return server;
}

/** Why `peer` did not answer, if it did not. */
async function call(host: string, port: number, node: string, peer: string): Promise<string | undefined> {
  const socket = connect({ host, port });
  socket.write(node);
  try {
    const said: unknown[] = await once(socket, 'data', { signal: AbortSignal.timeout(CALL_MILLISECONDS) });
    return String(said[0]) === peer ? undefined : 'something else answers there';
  } catch (error) {
    return codeOf(error) === 'ABORT_ERR' ? 'no answer' : (codeOf(error) ?? messageOf(error));
  } finally {
    socket.destroy();
  }
}

/** Every node of `addresses` must run this at the same time. */
export async function tryPorts(
  { databases }: { databases: { peerPort: number }[] },
  node: string,
  { [node]: own = '', ...peers }: Record<string, string>,
  deadline = Deadline.after(PATIENCE_MILLISECONDS),
): Promise<Problem[]> {
  const ports = databases.map(({ peerPort }) => peerPort);
  const callers = new Set<string>();
  const problems: Problem[] = [];
  const servers = await Promise.all(
    ports.map((port) =>
      listen(own, port, node, callers).catch((error: unknown) => {
        const why = `cannot listen on ${own} port ${port} (${codeOf(error) ?? messageOf(error)})`;
        problems.push({ code: 'peer-port-taken', why });
      }),
    ),
  );
  const pairs = Object.entries(peers).flatMap(([peer, host]) => ports.map((port) => ({ peer, host, port })));
  const failures = await Promise.all(
    pairs.map(async ({ peer, host, port }): Promise<Problem[]> => {
      let cause: string | undefined;
      await deadline.until(async () => {
        const now = await call(host, port, node, peer);
        // The other node may give up first, and its refusal then says nothing of the cause.
        if (now !== 'ECONNREFUSED' || cause === undefined) cause = now;
        return now === undefined;
      }, 200);
      const why = `cannot reach ${peer} on ${host} port ${port} (${cause ?? ''})`;
      return cause === undefined ? [] : [{ code: 'peer-port-closed', why }];
    }),
  );
  await deadline.until(() => pairs.every(({ peer, port }) => callers.has(`${peer} ${port}`)), 50);
  for (const server of servers) server?.close();
  return [...problems, ...failures.flat()];
}
