import type { MasterNote } from '../../../../schemas/master-note';
import type { Problem, Versions } from '../../../../schemas/member-report';
import { ConnectionError } from '../../../lib/ovsdb/json-rpc';
import type { Database, Local } from '../../../lib/protocol/observed';
import type { DatabaseSpec } from '../../../lib/protocol/spec';
import type { Session } from '../../ports/ports';
import { remoteFor } from '../../ports/remotes';
import { parseVersion } from '../../rules/report';
import { isShutOut } from '../daemons/clients';
import { isCompanionRunning } from '../daemons/companion';
import {
  control,
  hasFollowed,
  isServerRunning,
  nameSource,
  recallPosition,
  withDatabase,
} from '../daemons/servers';
import { isConverting, isDamaged, readPrevious } from '../files/database-files';
import { observeSuspects } from '../files/suspects';
import { forDatabases, type Member } from '../member';
import { readAttempt } from '../steps/go-ahead';

/** A northd that has lost the old master notices within two probes of 5 s, and then waits up to 8 s to connect. */
const RECONNECT_MILLISECONDS = 20_000;

/**
 * A master asks whether any northd is at work: the active one holds a lock in the Southbound, and a paused one
 * does not.
 */
async function checkNorthd(
  { deadline, spec, clock }: Member,
  session: Session,
  { northdLock }: DatabaseSpec,
  { since = 0 }: MasterNote,
): Promise<Problem[]> {
  if (northdLock === undefined || Math.abs(clock.now() - since) < RECONNECT_MILLISECONDS) return [];
  if (!(await session.isLockFree(northdLock, deadline))) return [];
  const effect = 'so nothing that is written to the Northbound takes effect';
  return spec.companion
    ? [{ code: 'northd-inactive', why: `its ovn-northd is paused or not connected, ${effect}` }]
    : [{ code: 'no-northd', why: `no ovn-northd serves the databases, ${effect}` }];
}

interface Server {
  database: Database;
  address: string;
  running: Versions;
}

async function askServer(member: Member, spec: DatabaseSpec): Promise<Server> {
  const { deadline } = member;
  const [status, remotes, version] = await control(member, spec, (server) =>
    Promise.all([server.syncStatus(spec.name), server.remotes(), server.version()]),
  );
  const proxied = !status.writable && status.target === member.proxies.targetOf(spec);
  const isCutOff = proxied && !(await member.proxies.isOpen(spec));
  return withDatabase(member, spec, async (session) => {
    const { note, address, baton } = await session.readHelper(deadline);
    const { live, copy } = await session.readDatabase(deadline);
    const connection = note && (await session.inspectConnection(deadline));
    const northd = note ? await checkNorthd(member, session, spec, note) : [];
    const database: Database = {
      key: spec.key,
      live,
      copy: note ? copy : recallPosition(member, spec, copy),
      fromDisk: !hasFollowed(member, spec),
      fileLost: member.storage.inspect(spec) !== 'usable',
      damaged: isDamaged(member, spec),
      installed: member.installed.identifySchema(spec),
      previous: readPrevious(member, spec),
      writable: status.writable,
      source: status.writable ? undefined : isCutOff ? '' : nameSource(member, spec, status.target),
      proxied: proxied || undefined,
      open: {
        local: remotes.includes(remoteFor('local', spec)),
        peer: remotes.includes(remoteFor('peer', spec)),
        clients: remotes.includes(remoteFor('clients', spec)),
      },
      connectionCurrent: connection?.current,
      problems: [...member.servers.renewKeys(spec), ...(connection?.problems ?? []), ...northd],
      peerPort: spec.peerPort,
      note,
      ...observeSuspects(member, spec),
    };
    return { database, address, running: { ovs: parseVersion(version), northd: note?.companion, baton } };
  });
}

export async function observeServer(member: Member, spec: DatabaseSpec): Promise<Server | undefined> {
  if (!(await isServerRunning(member, spec))) return undefined;
  try {
    return await askServer(member, spec);
  } catch (error) {
    // It may have died just now, which only the end of its process proves.
    const isGone = async (): Promise<boolean> => !(await isServerRunning(member, spec));
    if (error instanceof ConnectionError && (await member.deadline.within(500).until(isGone)))
      return undefined;
    throw error;
  }
}

/** Throws where a server is there but gives no answer, or an unknown one. */
export async function observeLocal(member: Member): Promise<Local> {
  const { spec, deadline } = member;
  const [answers, installed] = await Promise.all([
    forDatabases(member, 'all', (database) => observeServer(member, database)),
    member.installed.readVersions(deadline),
  ]);
  const servers = answers.filter((server) => server !== undefined);
  return {
    databases: servers.map(({ database }) => database),
    down: spec.databases.filter((_, index) => !answers[index]).map(({ key }) => key),
    companion: spec.companion && {
      name: spec.companion.program,
      running: isCompanionRunning(member, spec.companion),
    },
    disk: servers.length > 0 ? member.storage.observeDisk(spec) : 'ample',
    bytes: member.storage.measureFiles(spec),
    converting: isConverting(member, spec),
    attempt: readAttempt(member),
    shutOut: isShutOut(member),
    address: servers[0]?.address,
    installed,
    running: servers[0]?.running ?? {},
  };
}
