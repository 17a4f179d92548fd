import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CommandError, Exit } from '../exit';
import { ENVIRONMENT } from './layout';
import PACKAGES from './packages.json' with { type: 'json' };

/** `file` is an absolute path, or a program's name. */
function isInstalled(file: string): boolean {
  if (file.startsWith('/')) return existsSync(file);
  return ENVIRONMENT.PATH.split(':').some((folder) => existsSync(join(folder, file)));
}

export function requireRoot(): void {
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

/** The built programs: around this code when it is bundled, else in the checkout. */
export function findDist(): string {
  const dist = [__dirname, join(__dirname, '../../dist')].find((folder) =>
    existsSync(join(folder, 'lab/hub.cjs')),
  );
  if (dist === undefined) throw new CommandError(Exit.refused, 'the lab is not built: run `npm run build`');
  return dist;
}
