import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import type { OvndbParameters } from '../../../schemas/ovndb-parameters';
import type { DatabaseSpec, MemberSpec } from '../../lib/protocol/spec';
import { locateDatabase } from './files';
import {
  databaseIn,
  OVN_DATABASES,
  ovnFolders,
  readNorthdOptions,
  schemaIn,
} from '../../lib/ovsdb/ovn-layout';
import type { NamedKeyFiles } from '../../lib/ovsdb/key-files';

/** What the package's own services leave behind when they run once on empty databases. */
const BOILERPLATE = {
  nb: ['Connection', 'SSL'],
  sb: ['Connection', 'SSL', 'RBAC_Role', 'RBAC_Permission', 'DHCP_Options', 'DHCPv6_Options', 'Address_Set'],
};

const SSL_OPTIONS = [
  'private_key',
  'certificate',
  'ca_cert',
  'ssl_protocols',
  'ssl_ciphers',
  'ssl_ciphersuites',
];

function specifyKeys(given: OvndbParameters, key: 'nb' | 'sb'): NamedKeyFiles | undefined {
  if (given[`${key}_master_protocol`] !== 'ssl') return undefined;
  const parameters = {
    privateKey: `ovn_${key}_db_privkey`,
    certificate: `ovn_${key}_db_cert`,
    caCertificate: `ovn_${key}_db_cacert`,
  } as const;
  return {
    privateKey: given[parameters.privateKey],
    certificate: given[parameters.certificate],
    caCertificate: given[parameters.caCertificate],
    parameters,
  };
}

export function specifyOvn(parameters: OvndbParameters): MemberSpec {
  const folders = ovnFolders(process.env, parameters.ovn_ctl);
  const databases = OVN_DATABASES.map(({ key, name, globalTable }): DatabaseSpec => ({
    key,
    name,
    globalTable,
    boilerplateTables: BOILERPLATE[key],
    schemaFile: schemaIn(folders.schemas, key),
    file: locateDatabase({ folders }, key),
    commonPath: databaseIn(folders.data, key),
    socket: join(folders.run, `ovn${key}_db.sock`),
    controlSocket: join(folders.run, `ovn${key}_db.ctl`),
    pidfile: join(folders.run, `ovn${key}_db.pid`),
    logFile: join(folders.log, `ovsdb-server-${key}.log`),
    clientPort: parameters[`${key}_master_port`],
    peerPort: parameters[`${key}_peer_port`],
    tls: specifyKeys(parameters, key),
    // As under ovn-ctl, an operator's own pssl Connection rows take their keys from the SSL table.
    serverOptions: SSL_OPTIONS.map((column) => `--${column.replace('_', '-')}=db:${name},SSL,${column}`),
    northdLock: key === 'sb' ? 'ovn_northd' : undefined,
  }));
  const northd = {
    program: 'ovn-northd',
    options:
      readNorthdOptions(folders) ?? databases.map(({ key, socket }) => `--ovn${key}-db=unix:${socket}`),
    // As under ovn-ctl.
    niceness: -10,
    pidfile: join(folders.run, 'ovn-northd.pid'),
    logFile: join(folders.log, 'ovn-northd.log'),
  };
  const vip = parameters.master_ip;
  const everyAddress = isIPv6(vip) ? '::' : '0.0.0.0';
  return {
    databases,
    companion: parameters.manage_northd ? northd : undefined,
    northdProgram: northd.program,
    vip,
    clientAddress: parameters.listen_on_master_ip_only ? vip : everyAddress,
    clientProbeMilliseconds: parameters.inactive_probe_interval,
    peerAddress: parameters.peer_address,
    peerProbeMilliseconds: parameters.inactive_probe_interval_to_master,
    chainAboveBytes: parameters.chain_above_mb * 2 ** 20,
    upgrade: parameters.schema_upgrade,
  };
}
