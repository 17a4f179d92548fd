import { type NetworkEndpoint, SilenceError } from '../../../lib/ovsdb/json-rpc';
import type { Answer, Peer } from '../../../lib/protocol/observed';
import type { DatabaseSpec } from '../../../lib/protocol/spec';
import { TimeoutError } from '../../../lib/system/deadline';
import { messageOf } from '../../../lib/system/errors';
import { runFile } from '../../../lib/system/run-folder';
import type { Session } from '../../ports/ports';
import { useSession } from '../daemons/servers';
import { forDatabases, type Member } from '../member';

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
  use: (session: Session) => Promise<T>,
): Promise<T> {
  const patience = peer.last?.unmanaged === false ? ABSENT_MILLISECONDS : CONNECT_MILLISECONDS;
  return useSession(
    member.network.connect(peerEndpoint(peer, database), database, member.deadline.within(patience)),
    use,
  );
}

/** Adds what the peer's own servers say now to what the CIB says of it. */
export async function askPeer(member: Member, peer: Peer, patienceMilliseconds: number): Promise<Peer> {
  const deadline = member.deadline.within(patienceMilliseconds);
  const serving: string[] = [];
  let answer: Answer;
  try {
    const servers = await forDatabases(member, 'all', (database) =>
      withPeer({ ...member, deadline }, peer, database, async (session) => {
        const { node, resource, note } = await session.readHelper(deadline);
        if (node !== peer.node || resource !== member.invocation.resource) {
          throw new Error(`${session.name} belongs to ${resource} on ${node}`);
        }
        if (note) serving.push(database.key);
        return { key: database.key, note, remote: await session.readDatabase(deadline) };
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

// A server that is giving a copy accepts no connection. The kernel queues ten, and then lets further ones go
// unanswered, just as a broken network does. A backup that left for that would ask for the copy again, for ever.

/** Where the probe between members is off, or shorter. */
const LEAST_MILLISECONDS = 60_000;

/** As `askPeer`, but a peer that falls silent after it was busy is still busy, for as long as a copy may take. */
export async function askPeerAllowingBusy(
  member: Member,
  peer: Peer,
  patienceMilliseconds: number,
): Promise<Peer> {
  const mark = runFile(member, `busy-${encodeURIComponent(peer.node)}`);
  const asked = await askPeer(member, peer, patienceMilliseconds);
  const { answer } = asked;
  // Pacemaker has stopped or fenced a member that it managed and no longer sees, however busy that was.
  const isGone = peer.last?.unmanaged === false;
  if (answer?.kind === 'busy') member.files.write(mark, '');
  else if (answer?.kind !== 'unreachable' || !answer.silent || isGone) member.files.remove(mark);
  else {
    const since = member.clock.now() - (member.files.statIfThere(mark)?.mtimeMs ?? 0);
    if (since < Math.max(LEAST_MILLISECONDS, member.spec.peerProbeMilliseconds))
      return { ...peer, answer: { kind: 'busy' } };
  }
  return asked;
}
