// Corosync's configuration and the first CIB.
import { execa } from 'execa';
import { element, type Markup, readXml } from '../../../agents/lib/system/xml';
import { addressOf, FENCE_AGENT } from '../layout';
import { findAccount } from './access';
import type { Disk } from './disk';

const CLUSTER_NAME = 'lab';

/** The newest CIB schema that the system's Pacemaker knows. Asks no cluster. */
export async function findCibSchema(system: string): Promise<string> {
  const { stdout } = await execa('chroot', [system, 'cibadmin', '--empty']);
  return readXml(stdout, 'an empty CIB').attributes['validate-with'] ?? '';
}

function formatCorosyncConf(nodes: string[]): string {
  const section = (name: string, ...body: string[]): string =>
    [`${name} {`, ...body.map((text) => text.replace(/^/gm, '    ')), '}'].join('\n');
  const members = nodes.map((node, at) =>
    section('node', `name: ${node}`, `nodeid: ${at + 1}`, `ring0_addr: ${addressOf(node)}`),
  );
  return [
    section('totem', 'version: 2', `cluster_name: ${CLUSTER_NAME}`, 'transport: udpu', 'token: 3000'),
    section('nodelist', ...members),
    // two_node implies wait_for_all.
    section('quorum', 'provider: corosync_votequorum', `two_node: ${nodes.length === 2 ? 1 : 0}`),
    section('logging', 'to_syslog: no', 'to_logfile: yes', 'logfile: /var/log/corosync/corosync.log'),
    // The scheduler, the cgroups and the watchdog are the host's.
    section('system', 'sched_rr: no', 'move_to_root_cgroup: no'),
    section('resources', 'watchdog_device: off'),
    '',
  ].join('\n');
}

function formatCib(nodes: string[], schema: string): string {
  const pairs = (tag: string, id: string, values: Record<string, string>): Markup =>
    element(
      tag,
      { id },
      ...Object.entries(values).map(([name, value]) =>
        element('nvpair', { id: `${id}-${name}`, name, value }),
      ),
    );
  const properties = pairs('cluster_property_set', 'cib-bootstrap-options', {
    'stonith-enabled': 'true',
    'dc-deadtime': '3s',
    // Each node sees the load of the whole host, and would hold its actions back for it.
    'load-threshold': '1000%',
  });
  const fencing = element(
    'primitive',
    { id: 'fencing', class: 'stonith', type: FENCE_AGENT },
    pairs('instance_attributes', 'fencing-parameters', { pcmk_host_list: nodes.join(' ') }),
  );
  const configuration = element(
    'configuration',
    {},
    element('crm_config', {}, properties),
    element('nodes', {}, ...nodes.map((uname, at) => element('node', { id: at + 1, uname }))),
    element('resources', {}, fencing),
    element('constraints'),
  );
  const version = { 'validate-with': schema, admin_epoch: 0, epoch: 1, num_updates: 0 };
  return element('cib', version, configuration, element('status')).xml;
}

export function installCluster(disk: Disk, nodes: string[], cibSchema: string): void {
  const hacluster = findAccount(disk, 'hacluster');
  for (const folder of ['/etc/corosync', '/etc/pacemaker', '/var/lib/corosync', '/var/lib/pcsd']) {
    disk.makeEmptyFolder(folder);
  }
  // pcs config fails without it.
  disk.makeEmptyFolder('/etc/corosync/uidgid.d');
  disk.makeEmptyFolder('/var/log/corosync');
  disk.makeEmptyFolder('/var/log/pacemaker', 0o770, hacluster);
  for (const folder of ['', '/blackbox', '/cib', '/cores', '/pengine']) {
    disk.makeEmptyFolder(`/var/lib/pacemaker${folder}`, 0o750, hacluster);
  }
  disk.write('/etc/corosync/corosync.conf', formatCorosyncConf(nodes));
  disk.write('/var/lib/pacemaker/cib/cib.xml', formatCib(nodes, cibSchema), 0o600, hacluster);
}
