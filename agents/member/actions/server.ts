import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Copy } from '../../../schemas/copy';
import { PositionRecord } from '../../../schemas/position';
import { readRecord, valueOf } from '../../../schemas/record';
import { readIfThere } from '../../lib/system/files';
import { CLIENT_HELPER_TABLES, CLIENT_REMOTE, formatClientHelperFile } from '../../lib/ovsdb/client-helper';
import { type Control, NOWHERE, withControl } from '../../lib/ovsdb/control';
import { namesColumn } from '../../lib/ovsdb/database-file';
import { formatHelperFile, HELPER_TABLES, PEER_REMOTE } from '../../lib/ovsdb/helper-database';
import { ConnectionError, type JsonRpc, withSession } from '../../lib/ovsdb/json-rpc';
import { requireKeys } from './server-keys';
import { keyOptions, listenTarget } from '../../lib/ovsdb/targets';
import { type DaemonId, endProcesses, findDaemon, findDaemons, markerOf } from '../../lib/system/daemons';
import { runTool } from '../../lib/system/run-tool';
import { BATON_VERSION } from '../../lib/system/version';
import { judgeHealth } from '../../lib/protocol/health';
import type { Listener, Local } from '../../lib/protocol/observed';
import type { DatabaseSpec } from '../../lib/protocol/spec';
import { findInstalledSchema } from './installed';
import { forDatabases, type Member, runFile } from './member';
import { findPeerAddress } from './peer-address';

const daemonOf = ({ invocation }: Member, { key }: DatabaseSpec): DaemonId => ({
  resource: invocation.resource,
  name: key,
});

/** The agent's own way in. The usual socket is closed whenever local writers must be kept out. */
export const agentSocket = ({ socket }: DatabaseSpec): string => `${socket}.baton`;

export function remoteFor(listener: Listener, database: DatabaseSpec): string {
  const { socket, name, globalTable, listensThroughHelper } = database;
  const clients = listensThroughHelper ? CLIENT_REMOTE : `db:${name},${globalTable},connections`;
  return { local: `punix:${socket}`, peer: PEER_REMOTE, clients }[listener];
}

export function withDatabase<T>(
  member: Member,
  database: DatabaseSpec,
  use: (session: JsonRpc) => Promise<T>,
): Promise<T> {
  return withSession({ path: agentSocket(database) }, member.deadline, use);
}

export function control<T>(
  member: Member,
  database: DatabaseSpec,
  use: (control: Control) => Promise<T>,
): Promise<T> {
  return withControl(database.controlSocket, member.deadline, use);
}

/** Throws if a server that this resource did not start is in its place. */
export async function isServerRunning(member: Member, database: DatabaseSpec): Promise<boolean> {
  if (findDaemon(daemonOf(member, database), database.pidfile) !== undefined) return true;
  try {
    // A server of ours that is dying still takes connections for a moment, but answers nothing.
    await control(member, database, (server) => server.version());
  } catch (error) {
    if (error instanceof ConnectionError) return false;
    throw error;
  }
  throw new Error(
    `an ovsdb-server that Baton did not start serves ${database.name}: stop and mask OVN's own services`,
  );
}

// What a server takes from the parameters when it starts, and at no other time.
const settingsFile = (member: Member, { key }: DatabaseSpec): string => runFile(member, `${key}-settings`);

function formatSettings({ spec }: Member, database: DatabaseSpec): string {
  const { peerPort, tls, listensThroughHelper, clientPort } = database;
  const keys = keyOptions(tls);
  const clients = listensThroughHelper ? [spec.clientAddress, clientPort, spec.clientProbeMilliseconds] : [];
  return JSON.stringify([spec.peerAddress, peerPort, spec.peerProbeMilliseconds, ...keys, ...clients]);
}

/** Gives the file's path. */
export async function writeHelperFile(member: Member, database: DatabaseSpec): Promise<string> {
  const { spec, store, invocation } = member;
  const helperFile = runFile(member, `${database.key}-helper.db`);
  const address = await findPeerAddress(member);
  const identity = { node: store.node, resource: invocation.resource, address, baton: BATON_VERSION };
  const listener = {
    target: listenTarget(address, database.peerPort, database.tls),
    probeMilliseconds: spec.peerProbeMilliseconds,
  };
  writeFileSync(helperFile, formatHelperFile(identity, listener, findInstalledSchema(database)?.json));
  writeFileSync(settingsFile(member, database), formatSettings(member, database));
  return helperFile;
}

function writeClientHelperFile(member: Member, { key, clientPort, tls }: DatabaseSpec): string {
  const { clientAddress, clientProbeMilliseconds } = member.spec;
  const file = runFile(member, `${key}-clients.db`);
  const target = listenTarget(clientAddress, clientPort, tls);
  writeFileSync(file, formatClientHelperFile(target, clientProbeMilliseconds));
  return file;
}

/**
 * OVS before 3.5 refuses to start with --ssl-ciphersuites, and 3.5 does if the column is missing. The file's
 * schema decides, since a backup runs its master's and not the installed one.
 */
async function listKnownOptions({ deadline }: Member, database: DatabaseSpec): Promise<string[]> {
  const { serverOptions, file } = database;
  const always = serverOptions.filter((option) => !option.startsWith('--ssl-ciphersuites='));
  if (always.length === serverOptions.length || !namesColumn(file, 'ssl_ciphersuites')) return always;
  const usage = await runTool('ovsdb-server', ['--help'], deadline);
  return usage.includes('--ssl-ciphersuites') ? serverOptions : always;
}

/** Starts parked, listening on local sockets only. */
export async function startServer(member: Member, database: DatabaseSpec): Promise<void> {
  const [helpers, unreplicated] = [[await writeHelperFile(member, database)], [...HELPER_TABLES]];
  if (database.listensThroughHelper) {
    helpers.push(writeClientHelperFile(member, database));
    unreplicated.push(...CLIENT_HELPER_TABLES);
  }
  for (const file of [sourceFile(member, database), positionFile(member, database)])
    rmSync(file, { force: true });
  for (const file of [database.socket, database.logFile]) mkdirSync(dirname(file), { recursive: true });

  // No --monitor: a server that restarted by itself would come back as master, on whatever its file held.
  const options = [
    ...['--detach', '-vconsole:err', '-vsyslog:err', '-vfile:info', `--log-file=${database.logFile}`],
    ...[`--pidfile=${database.pidfile}`, `--unixctl=${database.controlSocket}`],
    ...[`--remote=${remoteFor('local', database)}`, `--remote=punix:${agentSocket(database)}`],
    ...[`--sync-from=${NOWHERE}`, `--sync-exclude-tables=${unreplicated.join(',')}`],
    ...(await listKnownOptions(member, database)),
    // Last, so that they win over keys from an SSL table: an empty member has none.
    ...keyOptions(requireKeys(member, database)),
  ];
  await runTool('ovsdb-server', [...options, ...helpers, database.file], member.deadline, {
    environment: markerOf(daemonOf(member, database)),
  });
}

export function stopServer(member: Member, database: DatabaseSpec): Promise<void> {
  return endProcesses(findDaemons(member.invocation.resource, database.key), member.deadline);
}

/**
 * Restarts a backup's servers that were started with other parameters, and says whether there were any. Pacemaker
 * does not: it overlooks a change on an instance whose last action was a demote. The caller holds the lock.
 */
export async function restartOutdated(member: Member, local: Local): Promise<boolean> {
  if (judgeHealth(local).state !== 'backup') return false;
  const keys = member.spec.databases
    .filter((database) => {
      const started = readIfThere(settingsFile(member, database));
      return started !== undefined && started !== formatSettings(member, database);
    })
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
  writeFileSync(sourceFile(member, database), `${source.target}\n${source.node}`);
  return control(member, database, (server) =>
    server.follow(source.target, member.spec.peerProbeMilliseconds),
  );
}

/** The node behind a server's replication target, as `Database.source` has it. */
export function nameSource(member: Member, database: DatabaseSpec, target: string): string | undefined {
  if (target === NOWHERE) return undefined;
  const [followed, node = ''] = (readIfThere(sourceFile(member, database)) ?? '').split('\n');
  return followed === target ? node : '';
}

export const hasFollowed = (member: Member, database: DatabaseSpec): boolean =>
  existsSync(sourceFile(member, database));

const positionFile = (member: Member, { key }: DatabaseSpec): string => runFile(member, `${key}-position`);

/**
 * A client that erases the position on the master erases it on every backup too. Should the master die
 * before it has written it again, each backup still stands at least where it was last seen.
 */
export function recallPosition(member: Member, database: DatabaseSpec, copy: Copy): Copy {
  const file = positionFile(member, database);
  const remembered = readIfThere(file);
  if (copy.kind === 'placed' && remembered !== JSON.stringify(copy.record))
    writeFileSync(file, JSON.stringify(copy.record));
  const record = copy.kind === 'unplaced' ? valueOf(readRecord(PositionRecord, remembered)) : undefined;
  return record ? { kind: 'placed', record } : copy;
}
