import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { addressOf, diskOf, HUB, NEXT_USR, PREFIX_LENGTH, RELEASES, SHARED } from '../layout';
import { bringsNode, HOST_SYSTEM, isServer, type Systems } from '../system';
import { installAccess, makeKey } from './access';
import { findCibSchema, installCluster } from './cluster';
import { Disk } from './disk';
import { holdSystem, mount, mountLayers, mountWholeSystem, OVERLAID } from './layers';
import { BRIDGE } from './network';
import { equipServer } from './server';
import { installSoftware, NODE_PROGRAM } from './software';

const EMPTY = ['root', 'home'];

async function mountDisk(machine: string, system: keyof Systems): Promise<void> {
  const root = diskOf(machine);
  for (const part of [...EMPTY, 'run']) mkdirSync(`${root}/${part}`, { recursive: true });
  await mountLayers(machine, system);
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
export async function buildLab(
  nodes: string[],
  chassis: string[],
  dist: string,
  systems: Systems,
): Promise<void> {
  process.umask(0o022);
  await mount('-t', 'proc', 'proc', '/proc');
  await mount('-t', 'tmpfs', '-o', 'mode=755', 'tmpfs', '/run');
  mkdirSync(RELEASES, { recursive: true });
  cpSync(dist, `${SHARED}/dist`, { recursive: true, dereference: true });
  await mountNode();
  const servers = isServer(systems.first) ? nodes : [];
  // Beside servers, the hub is the only plain machine, and has the host's programs.
  const first = servers.length > 0 ? HOST_SYSTEM : systems.first;
  await holdSystem('first', first);
  if (systems.next !== undefined) {
    await holdSystem('next', systems.next);
    await mount('--bind', '--mkdir', '-o', 'ro', join(systems.next, 'usr'), NEXT_USR);
  }

  const hasNode = bringsNode(first) && bringsNode(systems.next ?? first);
  const [key, cibSchema] = await Promise.all([makeKey(), findCibSchema(systems.first)]);
  await Promise.all(
    [HUB, ...nodes, ...chassis].map(async (machine) => {
      // Clients run in the hub, and OVN wants them updated first.
      const system = machine === HUB && systems.next !== undefined ? 'next' : 'first';
      const disk = new Disk(diskOf(machine));
      if (servers.includes(machine)) {
        await mountWholeSystem(machine, systems.first);
        equipServer(disk);
      } else {
        await mountDisk(machine, system);
        installSoftware(disk, hasNode);
      }
      installAccess(disk, { machine, nodes: [...nodes, ...chassis], key });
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
