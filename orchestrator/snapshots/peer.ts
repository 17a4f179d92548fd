import { readHelper } from '../../agents/lib/ovsdb/helper-database';
import { type JsonRpc, type NetworkEndpoint, withSession } from '../../agents/lib/ovsdb/json-rpc';
import type { DatabaseSpec } from '../../agents/lib/protocol/spec';
import { Deadline } from '../../agents/lib/system/deadline';
import type { Member } from '../../schemas/observed';
import type { Source } from './decide/sources';
import { copyFile } from './files/copy';
import { exportDatabase } from './files/export';

const CONNECT_LIMIT = 5000;
/** A server that is giving a copy answers nothing meanwhile. */
const ANSWER_LIMIT = 60_000;

interface MemberDatabase {
  resource: string;
  member: Member;
  database: DatabaseSpec;
  signal?: AbortSignal;
}

function findEndpoint({ member: { node, report }, database: { key, tls } }: MemberDatabase): NetworkEndpoint {
  const [host, port] = [report?.address, report?.databases[key]?.peerPort];
  if (host === undefined || port === undefined) throw new Error(`${node} has not reported its peer listener`);
  return { host, port, tls };
}

/** A session with one of a member's servers, once that has said that it is the one meant. */
export async function withPeer<T>(
  peer: MemberDatabase,
  use: (session: JsonRpc, deadline: Deadline) => Promise<T>,
): Promise<T> {
  async function checkAndUse(session: JsonRpc): Promise<T> {
    const deadline = Deadline.after(ANSWER_LIMIT);
    const { node, resource } = await readHelper(session, deadline);
    if (node === peer.member.node && resource === peer.resource) return use(session, deadline);
    throw new Error(`${session.name} belongs to ${resource} on ${node}`);
  }
  return withSession(findEndpoint(peer), Deadline.after(CONNECT_LIMIT), checkAndUse, peer.signal);
}

export async function copyDatabase(
  from: MemberDatabase & Source & { vip: string },
  to: string,
): Promise<void> {
  const { through, database, vip, signal } = from;
  const { name, file, tls, clientPort } = database;
  if (through === 'file') return copyFile(file, to, signal);
  if (through === 'VIP') return exportDatabase({ host: vip, port: clientPort, tls }, name, to, signal);
  await withPeer(from, () => Promise.resolve());
  return exportDatabase(findEndpoint(from), name, to, signal);
}
