import { TimeoutError } from '../../lib/system/deadline';
import { messageOf } from '../../lib/system/errors';
import { readHelper } from '../../lib/ovsdb/helper-database';
import { type JsonRpc, type NetworkEndpoint, SilenceError, withSession } from '../../lib/ovsdb/json-rpc';
import { keysInUse } from './server-keys';
import type { Answer, Peer } from '../../lib/protocol/observed';
import type { DatabaseSpec } from '../../lib/protocol/spec';
import { readDatabase } from './global-row';
import { forDatabases, type Member } from './member';

/** The kernel accepts a connection however busy the server is, so this long a silence is the network's. */
const CONNECT_MILLISECONDS = 2500;

/** Where a node is most likely dead, and a failover waits for the answer. */
const ABSENT_MILLISECONDS = 100;

export function peerEndpoint({ node, report, last }: Peer, { key, peerPort }: DatabaseSpec): NetworkEndpoint {
  if (last) return { host: last.listener?.address ?? node, port: last.listener?.ports[key] ?? peerPort };
  const [host, port] = [report?.address, report?.databases[key]?.peerPort];
  if (host === undefined || port === undefined) throw new Error(`${node} has not reported its peer listener`);
  return { host, port };
}

export function withPeer<T>(
  member: Member,
  peer: Peer,
  database: DatabaseSpec,
  use: (session: JsonRpc) => Promise<T>,
): Promise<T> {
  const endpoint = { ...peerEndpoint(peer, database), tls: keysInUse(member, database) };
  const patience = peer.last?.unmanaged === false ? ABSENT_MILLISECONDS : CONNECT_MILLISECONDS;
  return withSession(endpoint, member.deadline.within(patience), use);
}

/** Adds what the peer's own servers say now to what the CIB says of it. */
export async function askPeer(member: Member, peer: Peer, patienceMilliseconds: number): Promise<Peer> {
  const deadline = member.deadline.within(patienceMilliseconds);
  const serving: string[] = [];
  let answer: Answer;
  try {
    const servers = await forDatabases(member, 'all', (database) =>
      withPeer({ ...member, deadline }, peer, database, async (session) => {
        const { node, resource, note } = await readHelper(session, deadline);
        if (node !== peer.node || resource !== member.invocation.resource) {
          throw new Error(`${session.name} belongs to ${resource} on ${node}`);
        }
        if (note) serving.push(database.key);
        return { key: database.key, note, remote: await readDatabase(session, database, deadline) };
      }),
    );
    answer = {
      kind: 'answered',
      isMaster: servers.every(({ note }) => note),
      followers: servers[0]?.note?.followers,
      databases: Object.fromEntries(servers.map(({ key, remote }) => [key, remote])),
    };
  } catch (error) {
    answer =
      error instanceof TimeoutError
        ? { kind: 'busy' }
        : { kind: 'unreachable', why: messageOf(error), serving, silent: error instanceof SilenceError };
  }
  return { ...peer, answer };
}
