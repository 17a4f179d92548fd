// A machine's /etc, /var and /usr: what it has written, over one of the lab's systems.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { diskOf, SCHEMA_FOLDER, SWITCH_FILE } from '../layout';
import type { Systems } from '../system';

export const OVERLAID = ['etc', 'var', 'usr'];

const lowerOf = (system: keyof Systems): string => `/run/systems/${system}`;
const upperOf = (machine: string): string => `${diskOf(machine)}/.upper`;

export const mount = (...options: string[]): Promise<unknown> => execa('mount', ['-n', ...options]);

/** Keeps a system within reach after the hub's own folders have covered the host's. */
export async function holdSystem(system: keyof Systems, folder: string): Promise<void> {
  for (const part of OVERLAID) {
    await mount('--bind', '--mkdir', '-o', 'ro', join(folder, part), `${lowerOf(system)}/${part}`);
  }
}

async function mountOverlay(lower: string, upper: string, target: string): Promise<void> {
  const work = `${upper}.work`;
  for (const folder of [upper, work, target]) mkdirSync(folder, { recursive: true });
  // Either feature would tie the upper layer to this lower one.
  const options = `lowerdir=${lower},upperdir=${upper},workdir=${work},index=off,metacopy=off`;
  await mount('-t', 'overlay', '-o', options, 'overlay', target);
}

export async function mountLayers(machine: string, system: keyof Systems): Promise<void> {
  for (const part of OVERLAID)
    await mountOverlay(
      `${lowerOf(system)}/${part}`,
      `${upperOf(machine)}/${part}`,
      `${diskOf(machine)}/${part}`,
    );
}

/** A server has all of its system, and nothing of the host's. */
export const mountWholeSystem = (node: string, folder: string): Promise<void> =>
  mountOverlay(folder, `${diskOf(node)}.upper`, diskOf(node));

/** Gives a node that is off the system that it has asked for. It keeps what it has written. */
export async function switchSystem(node: string): Promise<void> {
  const root = diskOf(node);
  if (!existsSync(root + SWITCH_FILE)) return;
  const system = readFileSync(root + SWITCH_FILE, 'utf8').trim();
  rmSync(root + SWITCH_FILE);
  if ((system !== 'first' && system !== 'next') || !existsSync(lowerOf(system))) {
    throw new Error(`${node} asks for the system ${JSON.stringify(system)}, which this lab does not have`);
  }
  for (const part of OVERLAID) {
    await execa('umount', ['-n', '--lazy', `${root}/${part}`]);
    // The other nodes' namespaces hold copies of the mount, which go only with its folder.
    rmdirSync(`${root}/${part}`);
  }
  // The new packages' schemas replace any that were installed over the old ones.
  const schemas = upperOf(node) + SCHEMA_FOLDER;
  for (const file of existsSync(schemas) ? readdirSync(schemas) : []) {
    if (file.endsWith('.ovsschema')) rmSync(join(schemas, file));
  }
  await mountLayers(node, system);
}
