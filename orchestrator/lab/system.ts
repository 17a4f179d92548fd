// A system is the root folder of a Linux installation, on whose /etc, /var and /usr a machine's own lie.
import { existsSync, lstatSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { CommandError, Exit, UsageError } from '../core/exit';
import { SCHEMA_FOLDER } from './layout';

export const HOST_SYSTEM = '/';
const SYSTEM_NODE = '/usr/bin/node';

export interface Systems {
  /** What every node boots at first. */
  first: string;
  /** What a node can be switched to. */
  next?: string | undefined;
}

function checkSystem(given: string): string {
  const folder = resolve(given);
  if (folder === HOST_SYSTEM) return folder;
  const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();
  if (!['etc', 'var', 'usr'].every((part) => isFolder(join(folder, part)))) {
    throw new UsageError(`${JSON.stringify(given)} is no system: it must hold etc, var and usr`);
  }
  // A /lib of its own would be the host's in every node, beside the other system's programs.
  const split = [HOST_SYSTEM, folder].find(
    (root) => !lstatSync(join(root, 'lib'), { throwIfNoEntry: false })?.isSymbolicLink(),
  );
  if (split === undefined) return folder;
  throw new CommandError(
    Exit.refused,
    `to run another system, ${join(split, 'lib')} must be a link into usr`,
  );
}

/** The nodes' first system: `given`, or the one that BATON_LAB_SYSTEM names, or the host's. */
export function chooseSystem(given?: string): string {
  return checkSystem(given ?? (process.env.BATON_LAB_SYSTEM || HOST_SYSTEM));
}

/** Whether nodes boot the system's own systemd, and have only what its packages installed. */
export const isServer = (system: string): boolean => existsSync(join(system, 'etc/baton-lab-server'));

export function chooseSystems(first?: string, next?: string): Systems {
  const systems = { first: chooseSystem(first), next: next === undefined ? undefined : checkSystem(next) };
  if (systems.next !== undefined && [systems.first, systems.next].some(isServer))
    throw new UsageError('a server node is updated by apt, and cannot be switched');
  return systems;
}

/** Where the host finds the schemas that a system's packages installed. */
export function findSchemaFolder(system?: string): string {
  return join(chooseSystem(system), SCHEMA_FOLDER);
}

/** Whether a system's own /usr/bin/node will do. Otherwise its machines get the Node.js that started the lab. */
export function bringsNode(system: string): boolean {
  return system === HOST_SYSTEM ? process.execPath === SYSTEM_NODE : existsSync(join(system, SYSTEM_NODE));
}
