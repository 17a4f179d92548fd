import { Deadline } from '../../../agents/lib/system/deadline';
import type { KeyFiles } from '../../../agents/lib/protocol/spec';
import { readHelper } from '../../../agents/lib/ovsdb/helper-database';
import { type JsonRpc, type NetworkEndpoint, withSession } from '../../../agents/lib/ovsdb/json-rpc';
import type { Member } from '../../../schemas/observed';

const CONNECT_LIMIT = 5000;
/** A server that is giving a copy answers nothing meanwhile. */
const ANSWER_LIMIT = 60_000;

export function peerEndpoint({ node, report }: Member, key: string, tls?: KeyFiles): NetworkEndpoint {
  const [host, port] = [report?.address, report?.databases[key]?.peerPort];
  if (host === undefined || port === undefined) throw new Error(`${node} has not reported its peer listener`);
  return { host, port, tls };
}

export interface PeerServer {
  resource: string;
  member: Member;
  key: string;
  /** The database's `tls`. */
  tls?: KeyFiles;
  signal?: AbortSignal;
}

/** A session with one of a member's servers, once that has said that it is the one meant. */
export async function withPeer<T>(
  { resource, member, key, tls, signal }: PeerServer,
  use: (session: JsonRpc, deadline: Deadline) => Promise<T>,
): Promise<T> {
  return withSession(peerEndpoint(member, key, tls), Deadline.after(CONNECT_LIMIT), async (session) => {
    signal?.throwIfAborted();
    const close = (): void => session.close();
    signal?.addEventListener('abort', close);
    try {
      const deadline = Deadline.after(ANSWER_LIMIT);
      const reached = await readHelper(session, deadline);
      if (reached.node !== member.node || reached.resource !== resource)
        throw new Error(`${session.name} belongs to ${reached.resource} on ${reached.node}`);
      return await use(session, deadline);
    } finally {
      signal?.removeEventListener('abort', close);
    }
  });
}
