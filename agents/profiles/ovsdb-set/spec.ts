import { existsSync, realpathSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { basename, join } from 'node:path';
import { type OvsdbSetParameters, stemOf } from '../../../schemas/ovsdb-set-parameters';
import type { DatabaseSpec, MemberSpec } from '../../lib/protocol/spec';
import type { NamedKeyFiles } from '../../lib/ovsdb/key-files';

const KEY_PARAMETERS = { privateKey: 'private_key', certificate: 'certificate', caCertificate: 'ca_cert' };

function findKeyFiles(parameters: OvsdbSetParameters): NamedKeyFiles | undefined {
  if (parameters.protocol !== 'ssl') return undefined;
  const { private_key: privateKey = '', certificate = '', ca_cert: caCertificate = '' } = parameters;
  return { privateKey, certificate, caCertificate, parameters: KEY_PARAMETERS };
}

/** A list of one entry holds for every database. */
function pick<T>(entries: T[], index: number): T {
  const entry = entries[entries.length === 1 ? 0 : index];
  if (entry === undefined) throw new Error('a list is shorter than databases');
  return entry;
}

function specifyDatabase(parameters: OvsdbSetParameters, resource: string, index: number): DatabaseSpec {
  const { run_dir: run = `/run/baton/${resource}/servers`, log_dir: log = `/var/log/baton/${resource}` } =
    parameters;
  const [name, typed] = [pick(parameters.databases, index), pick(parameters.files, index)];
  // Files are replaced by renaming, which must not put a file in the place of an operator's link.
  const file = existsSync(typed) ? realpathSync(typed) : typed;
  const { table, column } = pick(parameters.position_tables, index);
  const hasConnections = pick(parameters.use_connection_table, index);
  const stem = stemOf(typed);
  return {
    // Not its place in the list, which may change under a floor that names it.
    key: name,
    name,
    globalTable: table,
    positionColumn: column,
    globalRowHoldsData: true,
    listensThroughHelper: !hasConnections,
    boilerplateTables: hasConnections ? ['Connection', 'SSL'] : [],
    schemaFile: pick(parameters.schemas, index),
    file,
    conversionMark: `${basename(file)}.converting`,
    socket: join(run, `${stem}.sock`),
    controlSocket: join(run, `${stem}.ctl`),
    pidfile: join(run, `${stem}.pid`),
    logFile: join(log, `${stem}.log`),
    clientPort: pick(parameters.ports, index),
    peerPort: pick(parameters.peer_ports, index),
    tls: findKeyFiles(parameters),
    serverOptions: [],
  };
}

/** `resource` is the primitive's id, which keeps one set's sockets and logs from another's. */
export function specifySet(parameters: OvsdbSetParameters, resource: string): MemberSpec {
  const vip = parameters.master_ip;
  const everyAddress = isIPv6(vip) ? '::' : '0.0.0.0';
  return {
    databases: parameters.databases.map((_, index) => specifyDatabase(parameters, resource, index)),
    vip,
    clientAddress: parameters.listen_on_master_ip_only ? vip : everyAddress,
    clientProbeMilliseconds: parameters.inactive_probe_interval,
    peerAddress: parameters.peer_address,
    peerProbeMilliseconds: parameters.inactive_probe_interval_to_master,
    chainAboveBytes: parameters.chain_above_mb * 2 ** 20,
    upgrade: parameters.schema_upgrade,
  };
}
