import { execa } from 'execa';
import { addressOf, PREFIX_LENGTH } from '../layout';

export const BRIDGE = 'br0';

/** Connects the network namespace that is named after a node to the bridge. */
export async function plugIn(node: string): Promise<void> {
  // The same at every boot, so that the neighbours' ARP entries stay true.
  const mac = `02:00:00:00:00:${Number(addressOf(node).split('.')[3]).toString(16).padStart(2, '0')}`;
  const peer = ['peer', 'name', 'eth0', 'address', mac, 'netns', node];
  await execa('ip', ['link', 'add', node, 'master', BRIDGE, 'up', 'type', 'veth', ...peer]);
  await execa('ip', ['-netns', node, '-batch', '-'], {
    input: `link set lo up\naddress add ${addressOf(node)}/${PREFIX_LENGTH} dev eth0\nlink set eth0 up\n`,
  });
}

export async function unplug(node: string): Promise<void> {
  await execa('ip', ['-force', '-batch', '-'], {
    input: `link delete ${node}\nnetns delete ${node}\n`,
    reject: false,
  });
}
