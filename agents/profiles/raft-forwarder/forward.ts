import { connect, createServer, type Server, type Socket } from 'node:net';
import { withSession } from '../../lib/ovsdb/json-rpc';
import { transact } from '../../lib/ovsdb/transact';
import type { KeyFiles } from '../../lib/protocol/spec';
import { Deadline } from '../../lib/system/deadline';

/** Where one database's servers take clients. */
export interface Route {
  database: string;
  members: string[];
  port: number;
  tls?: KeyFiles;
}

const CONNECT_MILLISECONDS = 1000;
/** A leader answers no one while it gives another client a copy. */
const ANSWER_MILLISECONDS = 30_000;
/** Every chassis reconnects at once, and those that come this close together share one question. */
const SHARED_MILLISECONDS = 100;

const SOCKET = { noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 };

/** Rejects if no member leads. */
function findLeader({ database, members, port, tls }: Route): Promise<string> {
  const where = Object.entries({ name: database, leader: true, connected: true }).map(([column, value]) => [
    column,
    '==',
    value,
  ]);
  const select = { op: 'select', table: 'Database', where, columns: ['name'] };
  return Promise.any(
    members.map((host) =>
      withSession({ host, port, tls }, Deadline.after(CONNECT_MILLISECONDS), async (session) => {
        const [result] = await transact(session, '_Server', [select], Deadline.after(ANSWER_MILLISECONDS));
        if (result?.rows?.length) return host;
        throw new Error(`${host} does not lead`);
      }),
    ),
  );
}

/** What one side has sent still reaches the other after it has gone. */
function join(one: Socket, other: Socket): void {
  one.pipe(other);
  one.on('error', () => other.destroy()).on('close', () => other.destroySoon());
}

/**
 * Passes each connection's bytes to whoever leads when it is made, so TLS and RBAC stay between client and server. A
 * client that needs the leader hears from that server when it leads no more, and connects again.
 */
export function createForwarder(route: Route): Server {
  let asked: { leader: Promise<string>; until: Deadline } | undefined;
  return createServer({ ...SOCKET, pauseOnConnect: true }, (client) => {
    client.on('error', () => undefined);
    if (!asked || asked.until.passed)
      asked = { leader: findLeader(route), until: Deadline.after(SHARED_MILLISECONDS) };
    asked.leader.then(
      (host) => {
        if (client.destroyed) return;
        const server = connect({ ...SOCKET, host, port: route.port });
        join(client, server);
        join(server, client);
      },
      () => client.destroy(),
    );
  });
}
