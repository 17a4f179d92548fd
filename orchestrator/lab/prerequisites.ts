import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { isSea } from 'node:sea';
import { CommandError, Exit } from '../core/exit';
import { ENVIRONMENT } from './layout';
import PACKAGES from './packages.json' with { type: 'json' };
import { HOST_SYSTEM } from './system';

/** `file` is an absolute path, or a program's name. */
function isInstalled(system: string, file: string): boolean {
  const places = file.startsWith('/')
    ? [file]
    : ENVIRONMENT.PATH.split(':').map((folder) => join(folder, file));
  // A link in another system, as to /etc/alternatives, would be followed on the host.
  const isThere = (path: string): boolean =>
    system === HOST_SYSTEM
      ? existsSync(path)
      : lstatSync(join(system, path), { throwIfNoEntry: false }) !== undefined;
  return places.some(isThere);
}

export function requireRoot(): void {
  if (isSea()) {
    throw new CommandError(
      Exit.refused,
      "the lab needs Node.js, and this is the self-contained executable: use Baton's npm package",
    );
  }
  if (process.platform !== 'linux') {
    throw new CommandError(
      Exit.refused,
      `the lab is made of Linux namespaces, and this is ${process.platform}`,
    );
  }
  if (process.geteuid?.() !== 0) {
    throw new CommandError(Exit.refused, 'the lab needs root, for namespaces and mounts: run this with sudo');
  }
}

export function requirePackages(system = HOST_SYSTEM, packages: Record<string, string> = PACKAGES): void {
  const where = system === HOST_SYSTEM ? '' : ` in ${system}`;
  const missing = Object.entries(packages).filter(([, file]) => !isInstalled(system, file));
  if (missing.length === 0) return;
  throw new CommandError(
    Exit.refused,
    `the lab needs ${missing.map(([, file]) => file).join(', ')}${where}; ` +
      `Debian's packages are: ${missing.map(([name]) => name).join(' ')}`,
  );
}
