import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { addressOf, diskOf, HUB, PREFIX_LENGTH, RELEASES, SHARED } from '../layout';
import { installAccess, makeKey } from './access';
import { findCibSchema, installCluster } from './cluster';
import { Disk } from './disk';
import { installSoftware, NODE_PROGRAM } from './software';

export const BRIDGE = 'br0';
const OVERLAID = ['etc', 'var', 'usr'];
const EMPTY = ['root', 'home'];

const mount = (...options: string[]): Promise<unknown> => execa('mount', ['-n', ...options]);

async function mountDisk(machine: string): Promise<Disk> {
  const root = diskOf(machine);
  for (const part of [...OVERLAID, ...EMPTY, 'run']) mkdirSync(`${root}/${part}`, { recursive: true });
  for (const part of OVERLAID) {
    const [upper, work] = [`${root}/.upper/${part}`, `${root}/.work/${part}`];
    for (const folder of [upper, work]) mkdirSync(folder, { recursive: true });
    const layers = `lowerdir=/${part},upperdir=${upper},workdir=${work}`;
    await mount('-t', 'overlay', '-o', layers, 'overlay', `${root}/${part}`);
  }
  return new Disk(root);
}

/** Some builds of Node.js load libraries from the lib/ beside their bin/, which must then come along. */
async function mountNode(): Promise<void> {
  mkdirSync(dirname(NODE_PROGRAM), { recursive: true });
  writeFileSync(NODE_PROGRAM, '');
  await mount('--bind', '-o', 'ro', process.execPath, NODE_PROGRAM);
  const libraries = join(process.execPath, '../../lib');
  if (libraries === '/usr/lib' || !readFileSync('/proc/self/maps', 'utf8').includes(` ${libraries}/`)) return;
  await mount('--bind', '--mkdir', '-o', 'ro', libraries, join(NODE_PROGRAM, '../../lib'));
}

/** Makes every machine's disk and the bridge. All of it is in memory, and goes with the hub's namespaces. */
export async function buildLab(nodes: string[], dist: string): Promise<void> {
  process.umask(0o022);
  await mount('-t', 'proc', 'proc', '/proc');
  await mount('-t', 'tmpfs', '-o', 'mode=755', 'tmpfs', '/run');
  mkdirSync(RELEASES, { recursive: true });
  cpSync(dist, `${SHARED}/dist`, { recursive: true, dereference: true });
  await mountNode();

  const [key, cibSchema] = await Promise.all([makeKey(), findCibSchema()]);
  await Promise.all(
    [HUB, ...nodes].map(async (machine) => {
      const disk = await mountDisk(machine);
      installAccess(disk, { machine, nodes, key });
      installSoftware(disk);
      installCluster(disk, nodes, cibSchema);
    }),
  );

  // Last, since the overlays above lie on the host's folders.
  for (const part of [...OVERLAID, ...EMPTY]) await mount('--bind', `${diskOf(HUB)}/${part}`, `/${part}`);
  for (const folder of ['/tmp', '/dev/shm']) await mount('-t', 'tmpfs', 'tmpfs', folder);
  writeFileSync('/proc/sys/kernel/hostname', HUB);
  await execa('ip', ['-batch', '-'], {
    input: [
      'link set lo up',
      // Left to itself, a bridge changes its address when a node is unplugged.
      `link add ${BRIDGE} address 02:00:00:00:00:fe up type bridge`,
      `address add ${addressOf(HUB)}/${PREFIX_LENGTH} dev ${BRIDGE}\n`,
    ].join('\n'),
  });
}
