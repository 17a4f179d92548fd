// The lab's hypervisors. They are no part of the cluster, and their tunnels have a link and a network of their own.
import { writeFileSync } from 'node:fs';
import { BRIDGE } from './hub/network';
import { addressOf, HUB } from './layout';
import SCRIPT from './node/chassis.sh?raw';

export const CHASSIS_PACKAGES = { 'openvswitch-switch': 'ovs-vsctl', 'ovn-host': 'ovn-controller' };

const PROGRAM = '/usr/local/sbin/baton-lab-chassis';

interface Machines {
  exec(machine: string, argv: string[]): Promise<unknown>;
  diskPath(machine: string, path: string): string;
  remote(key: 'sb'): string;
}

/** On a chassis that has just booted. Its ovn-controller registers once there is a Southbound. */
export async function startChassis(lab: Machines, name: string): Promise<void> {
  const peer = ['peer', 'name', 'eth1', 'netns', name];
  await lab.exec(HUB, [
    'ip',
    'link',
    'add',
    `${name}-tunnels`,
    'master',
    BRIDGE,
    'up',
    'type',
    'veth',
    ...peer,
  ]);
  writeFileSync(lab.diskPath(name, PROGRAM), SCRIPT, { mode: 0o755 });
  // TEST-NET-2.
  const end = addressOf(name).replace(/.*\./, '198.51.100.');
  await lab.exec(name, [PROGRAM, 'start', lab.remote('sb'), end]);
}
