import { CLIENT_REMOTE } from '../../lib/ovsdb/client-helper';
import { PEER_REMOTE } from '../../lib/ovsdb/helper-database';
import type { Listener } from '../../lib/protocol/observed';
import type { DatabaseSpec } from '../../lib/protocol/spec';

/** The agent's own way in. The usual socket is closed whenever local writers must be kept out. */
export const agentSocket = ({ socket }: DatabaseSpec): string => `${socket}.baton`;

export function remoteFor(listener: Listener, database: DatabaseSpec): string {
  const { socket, name, globalTable, listensThroughHelper } = database;
  const clients = listensThroughHelper ? CLIENT_REMOTE : `db:${name},${globalTable},connections`;
  return { local: `punix:${socket}`, peer: PEER_REMOTE, clients }[listener];
}
