import { readFileSync } from 'node:fs';
import { FENCE_AGENT, OVN_PARTS, PROGRAMS, SHARED, STOCK_AGENT, UNITS, WANTED_UNITS } from '../layout';
import OVN_UNIT from '../node/ovn-unit.sh?raw';
import type { Disk } from './disk';

/** The Node.js that started the lab. Its own path may lie in a home folder, which the lab hides. */
export const NODE_PROGRAM = `${SHARED}/node/bin/node`;

const OVN_FOLDERS = ['/etc', '/var/lib', '/var/log'].flatMap((top) => [`${top}/ovn`, `${top}/openvswitch`]);

/** Gives a machine Baton and the lab's own programs, and an OVN that has never run. */
export function installSoftware(disk: Disk, hasNode: boolean): void {
  if (hasNode) disk.remove('/usr/local/bin/node');
  else disk.link('/usr/local/bin/node', NODE_PROGRAM);

  disk.copy('/usr/local/lib/baton', `${SHARED}/dist`);
  disk.link('/usr/local/bin/baton', '../lib/baton/baton.cjs');
  disk.remove('/usr/lib/ocf/resource.d/baton');

  disk.link(`/usr/sbin/${FENCE_AGENT}`, `${PROGRAMS}/fence.cjs`);
  disk.write('/usr/bin/systemctl', readFileSync(`${PROGRAMS}/systemctl.sh`, 'utf8'), 0o755);
  disk.write('/usr/lib/baton-lab/ovn-unit', OVN_UNIT, 0o755);
  // pcs uses systemctl only where there is a folder for units.
  disk.makeEmptyFolder(UNITS);
  for (const unit of ['corosync', 'pacemaker', 'ovn-central'])
    disk.link(`${WANTED_UNITS}/${unit}.service`, `/lib/systemd/system/${unit}.service`);
  // As on a site that has prepared its nodes for Pacemaker.
  for (const unit of OVN_PARTS) disk.link(`${UNITS}/${unit}.service`, '/dev/null');

  // Debian's own link dangles.
  disk.link('/usr/lib/ocf/resource.d/ovn/ovndb-servers', STOCK_AGENT);
  for (const folder of [...OVN_FOLDERS, '/var/lib/baton', '/var/log/baton']) disk.makeEmptyFolder(folder);
  disk.remove('/etc/baton');
  disk.write('/etc/default/ovn-central', '');
}
