import { dirname } from 'node:path';
import { ClientList } from '../../../../schemas/master-note';
import { readRecord, valueOf } from '../../../../schemas/record';
import { NOWHERE } from '../../../lib/ovsdb/control';
import { ConnectionError } from '../../../lib/ovsdb/json-rpc';
import type { Peer } from '../../../lib/protocol/observed';
import type { DatabaseSpec } from '../../../lib/protocol/spec';
import { TimeoutError } from '../../../lib/system/deadline';
import { messageOf } from '../../../lib/system/errors';
import { normalizeAddress } from '../../../lib/system/sockets';
import type { Session } from '../../ports/ports';
import { control, setListeners, withDatabase } from '../daemons/servers';
import { memberFile } from '../files/database-files';
import type { Member } from '../member';
import { withPeer } from '../observe/peers';
import { type Check, oneAtATime } from './checks';

// Rule 3: every member knows who the master's clients are. The master lists them in its first database's note, and
// each backup waits on that note. All keep the list on disk, for the master that follows a power cut.

const WAIT_MILLISECONDS = 10_000;
const RETRY_MILLISECONDS = 200;
const CHECK_MILLISECONDS = 300;
/** A master that gives a large copy answers late. */
const ANSWER_MILLISECONDS = 60_000;

const listFile = ({ spec }: Member): string => memberFile(spec, 'clients.json');

export const readClientList = (member: Member): ClientList =>
  valueOf(readRecord(ClientList, member.files.read(listFile(member)))) ?? {};

function keepClients(member: Member, clients: ClientList): void {
  const [file, text] = [listFile(member), JSON.stringify(clients)];
  if (member.files.read(file) === text) return;
  member.files.makeFolder(dirname(file));
  member.files.write(`${file}.new`, text);
  member.files.rename(`${file}.new`, file);
}

/** The connections to the VIP, which alone are left dangling when it moves, and the `inherited` ones. */
async function listClients(member: Member, inherited: ClientList): Promise<ClientList> {
  const { databases, clientAddress, vip } = member.spec;
  const ports = databases.map(({ clientPort }) => clientPort);
  const own = normalizeAddress(vip);
  const connections = (await member.network.listConnections([clientAddress], ports)).filter(
    ({ local }) => local === own,
  );
  // A client that is dropped while the VIP is away has not been told.
  const earlier = member.network.isOwnAddress(vip) ? inherited : readClientList(member);
  const listOn = (port: number): string[] => {
    const ends = connections.flatMap((each) =>
      each.port === port ? `${each.remote}:${each.remotePort}` : [],
    );
    return [...new Set([...ends, ...(earlier[port] ?? [])])].sort();
  };
  return Object.fromEntries(ports.map((port) => [port, listOn(port)]));
}

/** Does nothing on a member that is not the master. */
export async function publishClients(member: Member, inherited: ClientList): Promise<void> {
  const clients = await listClients(member, inherited);
  const [first] = member.spec.databases;
  if (
    first &&
    (await withDatabase(member, first, (session) => session.amendNote({ clients }, member.deadline)))
  )
    keepClients(member, clients);
}

/**
 * Shuts the clients out and gives their list. A demote begins with this, since a server that they keep busy makes
 * each question wait. It needs no lock, and never fails: the seal closes the listener again.
 */
export async function dismissClients(member: Member): Promise<ClientList | undefined> {
  let clients: ClientList | undefined;
  try {
    keepClients(member, (clients = await listClients(member, readClientList(member))));
  } catch (error) {
    member.log.warn(`cannot list the clients: ${messageOf(error)}`);
  }
  await setListeners(member, ['clients'], false).catch(() => undefined);
  return clients;
}

/** On a backup: keeps the master's list. The master would take that connection for a stream, so it ends when the stream does. */
export function followClientList(): Check {
  const follow = oneAtATime("follow the master's list of clients");
  const check = oneAtATime('ask whether this member follows', CHECK_MILLISECONDS);
  let isFollowing = false;
  let reading: { node: string; session?: Session } | undefined;
  const close = (): void => {
    reading?.session?.close();
    reading = undefined;
  };

  async function read(member: Member, master: Peer, database: DatabaseSpec): Promise<void> {
    const own: typeof reading = (reading = { node: master.node });
    await withPeer(member, master, database, async (session) => {
      own.session = session;
      for (let text: string | undefined; reading === own;) {
        const next = await session.awaitNote(
          text,
          WAIT_MILLISECONDS,
          member.clock.after(ANSWER_MILLISECONDS),
        );
        if (next.note?.clients) keepClients(member, next.note.clients);
        text = next.text;
      }
    });
  }

  return {
    close,
    round({ member, observation }) {
      const master = observation.master
        ? undefined
        : observation.peers.find(({ report }) => report?.role === 'master');
      if (reading?.node !== master?.node || !isFollowing) close();
      const [first] = member.spec.databases;
      if (!master || !first) return;
      check(member, () =>
        control(member, first, (server) => server.syncStatus(first.name))
          .then((status) => (isFollowing = !status.writable && status.target !== NOWHERE))
          .catch((error: unknown) => ignoreLostConnection(member, error)),
      );
      if (isFollowing)
        follow(member, () =>
          read(member, master, first).catch((error: unknown) => ignoreLostConnection(member, error)),
        );
    },
  };
}

/** The member's report tells of a server that cannot be reached. */
async function ignoreLostConnection(member: Member, error: unknown): Promise<void> {
  if (!(error instanceof ConnectionError || error instanceof TimeoutError)) throw error;
  await member.clock.sleep(RETRY_MILLISECONDS);
}
