import { readFileSync } from 'node:fs';
import { FENCE_AGENT, PROGRAMS, SHARED, STOCK_AGENT } from '../layout';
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
  // pcs uses systemctl only where there is a folder for units.
  disk.makeEmptyFolder('/etc/systemd/system');

  // Debian's own link dangles.
  disk.link('/usr/lib/ocf/resource.d/ovn/ovndb-servers', STOCK_AGENT);
  for (const folder of [...OVN_FOLDERS, '/var/lib/baton', '/var/log/baton']) disk.makeEmptyFolder(folder);
  disk.remove('/etc/baton');
  disk.write('/etc/default/ovn-central', '');
}
