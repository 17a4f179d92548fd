import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { CLIENT_HELPER_TABLES, formatClientHelperFile } from '../../lib/ovsdb/client-helper';
import { NOWHERE, withControl } from '../../lib/ovsdb/control';
import { namesColumn } from '../../lib/ovsdb/database-file';
import { formatHelperFile, HELPER_TABLES } from '../../lib/ovsdb/helper-database';
import { keyOptions, listenTarget } from '../../lib/ovsdb/targets';
import type { DatabaseSpec } from '../../lib/protocol/spec';
import { markerOf } from '../../lib/system/daemons';
import type { Deadline } from '../../lib/system/deadline';
import { readIfThere } from '../../lib/system/files';
import { runFile } from '../../lib/system/run-folder';
import { runTool } from '../../lib/system/run-tool';
import { BATON_VERSION } from '../../lib/system/version';
import { findInstalledSchema } from './installed';
import { findPeerAddress } from './network';
import type { Servers, Setting } from './ports';
import { agentSocket, remoteFor } from './remotes';
import { renewKeys, requireKeys } from './server-keys';
import { openSession } from './session';

// What a server takes from the parameters when it starts, and at no other time.
const settingsFile = (setting: Setting, { key }: DatabaseSpec): string => runFile(setting, `${key}-settings`);

function formatSettings({ spec }: Setting, database: DatabaseSpec): string {
  const { peerPort, tls, listensThroughHelper, clientPort } = database;
  const keys = keyOptions(tls);
  const clients = listensThroughHelper ? [spec.clientAddress, clientPort, spec.clientProbeMilliseconds] : [];
  return JSON.stringify([spec.peerAddress, peerPort, spec.peerProbeMilliseconds, ...keys, ...clients]);
}

/** Gives the file's path. */
export async function writeHelperFile(setting: Setting, database: DatabaseSpec): Promise<string> {
  const { spec, store, invocation } = setting;
  const helperFile = runFile(setting, `${database.key}-helper.db`);
  const address = await findPeerAddress(setting);
  const identity = { node: store.node, resource: invocation.resource, address, baton: BATON_VERSION };
  const listener = {
    target: listenTarget(address, database.peerPort, database.tls),
    probeMilliseconds: spec.peerProbeMilliseconds,
  };
  writeFileSync(helperFile, formatHelperFile(identity, listener, findInstalledSchema(database)?.json));
  writeFileSync(settingsFile(setting, database), formatSettings(setting, database));
  return helperFile;
}

function writeClientHelperFile(setting: Setting, { key, clientPort, tls }: DatabaseSpec): string {
  const { clientAddress, clientProbeMilliseconds } = setting.spec;
  const file = runFile(setting, `${key}-clients.db`);
  const target = listenTarget(clientAddress, clientPort, tls);
  writeFileSync(file, formatClientHelperFile(target, clientProbeMilliseconds));
  return file;
}

/**
 * OVS before 3.5 refuses to start with --ssl-ciphersuites, and 3.5 does if the column is missing. The file's
 * schema decides, since a backup runs its master's and not the installed one.
 */
async function listKnownOptions(database: DatabaseSpec, deadline: Deadline): Promise<string[]> {
  const { serverOptions, file } = database;
  const always = serverOptions.filter((option) => !option.startsWith('--ssl-ciphersuites='));
  if (always.length === serverOptions.length || !namesColumn(file, 'ssl_ciphersuites')) return always;
  const usage = await runTool('ovsdb-server', ['--help'], deadline);
  return usage.includes('--ssl-ciphersuites') ? serverOptions : always;
}

async function launch(setting: Setting, database: DatabaseSpec, deadline: Deadline): Promise<void> {
  const [helpers, unreplicated] = [[await writeHelperFile(setting, database)], [...HELPER_TABLES]];
  if (database.listensThroughHelper) {
    helpers.push(writeClientHelperFile(setting, database));
    unreplicated.push(...CLIENT_HELPER_TABLES);
  }
  for (const file of [database.socket, database.logFile]) mkdirSync(dirname(file), { recursive: true });

  // No --monitor: a server that restarted by itself would come back as master, on whatever its file held.
  const options = [
    ...['--detach', '-vconsole:err', '-vsyslog:err', '-vfile:info', `--log-file=${database.logFile}`],
    ...[`--pidfile=${database.pidfile}`, `--unixctl=${database.controlSocket}`],
    ...[`--remote=${remoteFor('local', database)}`, `--remote=punix:${agentSocket(database)}`],
    ...[`--sync-from=${NOWHERE}`, `--sync-exclude-tables=${unreplicated.join(',')}`],
    ...(await listKnownOptions(database, deadline)),
    // Last, so that they win over keys from an SSL table: an empty member has none.
    ...keyOptions(requireKeys(setting, database)),
  ];
  await runTool('ovsdb-server', [...options, ...helpers, database.file], deadline, {
    environment: markerOf({ resource: setting.invocation.resource, name: database.key }),
  });
}

export function openServers(setting: Setting): Servers {
  return {
    start: (database, deadline) => launch(setting, database, deadline),
    isOutdated(database) {
      const started = readIfThere(settingsFile(setting, database));
      return started !== undefined && started !== formatSettings(setting, database);
    },
    renewKeys: (database) => renewKeys(setting, database),
    connect: (database, deadline) =>
      openSession({ path: agentSocket(database) }, setting.spec, database, deadline),
    control: withControl,
  };
}
