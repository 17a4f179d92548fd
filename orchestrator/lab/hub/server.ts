import { randomBytes } from 'node:crypto';
import { FENCE_AGENT, PROGRAMS } from '../layout';
import type { Disk } from './disk';
import { NODE_PROGRAM } from './software';

/** A node that is back before the cluster has heard of its fencing shuts Pacemaker down for good. */
const SLOW_NETWORK = `[Unit]
Description=The time that a real server takes to boot
Before=network-online.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sleep 3
`;

/** All that a server gets beyond its packages, accounts and cluster. It has neither Baton nor Node.js. */
export function equipServer(disk: Disk): void {
  disk.write('/etc/machine-id', `${randomBytes(16).toString('hex')}\n`);
  disk.write(
    `/usr/sbin/${FENCE_AGENT}`,
    `#!/bin/sh\nexec ${NODE_PROGRAM} ${PROGRAMS}/fence.cjs "$@"\n`,
    0o755,
  );
  disk.write('/etc/systemd/system/slow-network.service', SLOW_NETWORK);
  disk.link(
    '/etc/systemd/system/network-online.target.wants/slow-network.service',
    '../slow-network.service',
  );
  // As on Ubuntu's servers, it restarts units without asking.
  disk.write('/etc/needrestart/conf.d/automatic.conf', "$nrconf{restart} = 'a';\n");
  // The mirror is out of reach.
  disk.write('/etc/apt/sources.list', '');
}
