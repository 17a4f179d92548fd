import type { Versions } from '../../../schemas/member-report';
import { inspectDatabaseFile } from '../../lib/ovsdb/database-file';
import { readHelper } from '../../lib/ovsdb/helper-database';
import { ConnectionError } from '../../lib/ovsdb/json-rpc';
import { renewKeys } from './server-keys';
import type { Database, Local } from '../../lib/protocol/observed';
import type { DatabaseSpec } from '../../lib/protocol/spec';
import { checkNorthd } from './active-northd';
import { inspectConnection } from './client-connection';
import { isCompanionRunning } from './companion';
import { isConverting, isDamaged, readPrevious } from './database-files';
import { measureFiles, observeDisk } from './disk';
import { readDatabase } from './global-row';
import { identifyInstalledSchema, parseVersion, readInstalledVersions } from './installed';
import { forDatabases, type Member } from './member';
import {
  control,
  hasFollowed,
  isServerRunning,
  nameSource,
  recallPosition,
  remoteFor,
  withDatabase,
} from './server';
import { isShutOut } from './shut-out';
import { observeSuspects } from './suspects';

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
  return withDatabase(member, spec, async (session) => {
    const { note, address, baton } = await readHelper(session, deadline);
    const { live, copy } = await readDatabase(session, spec, deadline);
    const connection = note && (await inspectConnection(member, session, spec));
    const northd = note ? await checkNorthd(member, session, spec, note) : [];
    const database: Database = {
      key: spec.key,
      live,
      copy: note ? copy : recallPosition(member, spec, copy),
      fromDisk: !hasFollowed(member, spec),
      fileLost: inspectDatabaseFile(spec.file, spec.name) !== 'usable',
      damaged: isDamaged(spec),
      installed: identifyInstalledSchema(spec),
      previous: readPrevious(spec),
      writable: status.writable,
      source: status.writable ? undefined : nameSource(member, spec, status.target),
      open: {
        local: remotes.includes(remoteFor('local', spec)),
        peer: remotes.includes(remoteFor('peer', spec)),
        clients: remotes.includes(remoteFor('clients', spec)),
      },
      connectionCurrent: connection && connection.operations.length === 0,
      problems: [...renewKeys(member, spec), ...(connection?.problems ?? []), ...northd],
      peerPort: spec.peerPort,
      note,
      ...observeSuspects(spec),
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
    readInstalledVersions(spec, deadline),
  ]);
  const servers = answers.filter((server) => server !== undefined);
  return {
    databases: servers.map(({ database }) => database),
    down: spec.databases.filter((_, index) => !answers[index]).map(({ key }) => key),
    companion: spec.companion && {
      name: spec.companion.program,
      running: isCompanionRunning(member, spec.companion),
    },
    disk: servers.length > 0 ? observeDisk(spec) : 'ample',
    bytes: measureFiles(spec),
    converting: isConverting(spec),
    shutOut: isShutOut(member),
    address: servers[0]?.address,
    installed,
    running: servers[0]?.running ?? {},
  };
}
