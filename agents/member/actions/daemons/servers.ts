import type { Copy } from '../../../../schemas/copy';
import type { MasterNote } from '../../../../schemas/master-note';
import { PositionRecord } from '../../../../schemas/position';
import { readRecord, valueOf } from '../../../../schemas/record';
import { NOWHERE } from '../../../lib/ovsdb/control';
import { ConnectionError } from '../../../lib/ovsdb/json-rpc';
import { judgeHealth } from '../../../lib/protocol/health';
import type { Database, Listener, Local } from '../../../lib/protocol/observed';
import type { DatabaseSpec } from '../../../lib/protocol/spec';
import { runFile } from '../../../lib/system/run-folder';
import type { ServerControl, Session } from '../../ports/ports';
import { remoteFor } from '../../ports/remotes';
import { freshFile, keepReadablePart, restorePrevious } from '../files/database-files';
import { noteEvent } from '../history/events';
import { forDatabases, type Member } from '../member';

export async function useSession<T>(
  opening: Promise<Session>,
  use: (session: Session) => Promise<T>,
): Promise<T> {
  const session = await opening;
  try {
    return await use(session);
  } finally {
    session.close();
  }
}

export function withDatabase<T>(
  member: Member,
  database: DatabaseSpec,
  use: (session: Session) => Promise<T>,
): Promise<T> {
  return useSession(member.servers.connect(database, member.deadline), use);
}

export function control<T>(
  member: Member,
  database: DatabaseSpec,
  use: (control: ServerControl) => Promise<T>,
): Promise<T> {
  return member.servers.control(database.controlSocket, member.deadline, use);
}

/** Throws if a server that this resource did not start is in its place. */
export async function isServerRunning(member: Member, database: DatabaseSpec): Promise<boolean> {
  const isOurs = (): boolean => member.processes.find(database.key, database.pidfile) !== undefined;
  if (isOurs()) return true;
  try {
    // A server of ours that is dying still takes connections for a moment, but answers nothing.
    await control(member, database, (server) => server.version());
  } catch (error) {
    if (error instanceof ConnectionError) return false;
    throw error;
  }
  // A monitor asks without the lock, so the watcher may have started it meanwhile.
  if (isOurs()) return true;
  throw new Error(
    `an ovsdb-server that Baton did not start serves ${database.name}: stop and mask OVN's own services`,
  );
}

/** Rule 7: a server would pass over a bad record and all that follows in silence, and then overwrite them. */
function checkRecords(member: Member, database: DatabaseSpec): void {
  const readable = member.storage.findDamage(database.file);
  if (readable === undefined) return;
  const result = `kept ${keepReadablePart(member, database, readable)}`;
  const why = `${database.file} is damaged at byte ${readable}`;
  noteEvent(member, { who: 'agent', what: 'set-aside', why, result });
}

/** Starts parked, listening on local sockets only. */
export async function startServer(member: Member, database: DatabaseSpec): Promise<void> {
  checkRecords(member, database);
  for (const file of [sourceFile(member, database), positionFile(member, database)])
    member.files.remove(file);
  await member.servers.start(database, member.deadline);
}

function stopServer(member: Member, database: DatabaseSpec): Promise<void> {
  return member.processes.end(member.processes.list(database.key), member.deadline);
}

/**
 * Restarts a backup's servers that were started with other parameters, and says whether there were any. Pacemaker
 * does not: it overlooks a change on an instance whose last action was a demote. The caller holds the lock.
 */
export async function restartOutdated(member: Member, local: Local): Promise<boolean> {
  if (judgeHealth(local).state !== 'backup') return false;
  const keys = member.spec.databases
    .filter((database) => member.servers.isOutdated(database))
    .map(({ key }) => key);
  // A server whose file is lost holds the only copy, until it has written it again.
  if (keys.length === 0 || local.databases.some(({ fileLost }) => fileLost)) return false;
  member.log.info(`restart ${keys.join(' and ')}: the parameters have changed`);
  await forDatabases(member, keys, async (database) => {
    await stopServer(member, database);
    await startServer(member, database);
  });
  return true;
}

export async function setListeners(member: Member, listeners: Listener[], open: boolean): Promise<void> {
  await forDatabases(member, 'all', (database) => {
    const remotes = listeners.map((listener) => remoteFor(listener, database));
    return control(member, database, (server) => server.setRemotes(remotes, open));
  });
}

export function park(member: Member, database: DatabaseSpec): Promise<void> {
  return control(member, database, (server) => server.follow(NOWHERE, 0));
}

// A server knows its source by address alone, and the report that ties an address to a node goes with the node.
const sourceFile = (member: Member, { key }: DatabaseSpec): string => runFile(member, `${key}-source`);

export function follow(
  member: Member,
  database: DatabaseSpec,
  source: { node: string; target: string },
): Promise<void> {
  member.files.write(sourceFile(member, database), `${source.target}\n${source.node}`);
  return control(member, database, (server) =>
    server.follow(source.target, member.spec.peerProbeMilliseconds),
  );
}

/** The node behind a server's replication target, as `Database.source` has it. */
export function nameSource(member: Member, database: DatabaseSpec, target: string): string | undefined {
  if (target === NOWHERE) return undefined;
  const [followed, node = ''] = (member.files.read(sourceFile(member, database)) ?? '').split('\n');
  return followed === target ? node : '';
}

export const hasFollowed = (member: Member, database: DatabaseSpec): boolean =>
  member.files.exists(sourceFile(member, database));

const positionFile = (member: Member, { key }: DatabaseSpec): string => runFile(member, `${key}-position`);

/**
 * A client that erases the position on the master erases it on every backup too. Should the master die
 * before it has written it again, each backup still stands at least where it was last seen.
 */
export function recallPosition(member: Member, database: DatabaseSpec, copy: Copy): Copy {
  const file = positionFile(member, database);
  const remembered = member.files.read(file);
  if (copy.kind === 'placed' && remembered !== JSON.stringify(copy.record))
    member.files.write(file, JSON.stringify(copy.record));
  const record = copy.kind === 'unplaced' ? valueOf(readRecord(PositionRecord, remembered)) : undefined;
  return record ? { kind: 'placed', record } : copy;
}

/** Gives the name of a new file that holds `schema` and no rows. */
export function writeEmptyFile(member: Member, database: DatabaseSpec, schema: unknown): string {
  const file = freshFile(member, database);
  member.storage.create(file, schema);
  return file;
}

/** The server comes back parked, with its peer listener closed, whether or not `change` succeeds. */
async function restartAround(member: Member, database: DatabaseSpec, change: () => void): Promise<void> {
  await stopServer(member, database);
  try {
    change();
  } finally {
    await startServer(member, database);
  }
}

export function restartOnFile(member: Member, database: DatabaseSpec, file: string): Promise<void> {
  return restartAround(member, database, () => member.files.moveDurably(file, database.file));
}

export function restartOnPrevious(member: Member, database: DatabaseSpec): Promise<void> {
  return restartAround(member, database, () => restorePrevious(member, database));
}

/**
 * Replaces the master's note in each of `databases`, and brings the position in the data up to it. The
 * note goes first: if this is cut short, the data is seen to be behind it, and is written again.
 */
export async function writeNotes(
  member: Member,
  databases: Database[],
  change: (database: Database) => MasterNote | undefined,
): Promise<void> {
  await forDatabases(member, 'all', async (spec) => {
    const database = databases.find(({ key }) => key === spec.key);
    const note = database && change(database);
    if (!note) return;
    await withDatabase(member, spec, async (session) => {
      await session.writeNote(note, member.deadline);
      if (note.record !== database.note?.record) await session.writePosition(note.record, member.deadline);
    });
  });
}

/** Makes the clients' Connection rows as the parameters ask. */
export async function writeConnections(member: Member): Promise<void> {
  await forDatabases(member, 'all', (database) =>
    withDatabase(member, database, (session) => session.writeConnection(member.deadline)),
  );
}
