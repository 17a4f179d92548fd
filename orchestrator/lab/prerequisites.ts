import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isSea } from 'node:sea';
import { CommandError, Exit } from '../exit';
import { findShippedFolder } from '../install/shipped';
import { ENVIRONMENT } from './layout';
import PACKAGES from './packages.json' with { type: 'json' };

/** `file` is an absolute path, or a program's name. */
function isInstalled(file: string): boolean {
  if (file.startsWith('/')) return existsSync(file);
  return ENVIRONMENT.PATH.split(':').some((folder) => existsSync(join(folder, file)));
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

export function requirePackages(): void {
  const missing = Object.entries(PACKAGES).filter(([, file]) => !isInstalled(file));
  if (missing.length === 0) return;
  throw new CommandError(
    Exit.refused,
    `the lab needs ${missing.map(([, file]) => file).join(', ')}; ` +
      `Debian's packages are: ${missing.map(([name]) => name).join(' ')}`,
  );
}

/** The built programs, which the lab runs under this Node.js. */
export function findDist(): string {
  return findShippedFolder();
}
