import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { getAsset, isSea } from 'node:sea';
import { CommandError, Exit } from './exit';

/** The folder that the build wrote: around this code when it is bundled, else in the checkout. */
export function findShippedFolder(): string {
  const dist = [__dirname, join(__dirname, '../../dist')].find((folder) =>
    existsSync(join(folder, 'baton.cjs')),
  );
  if (dist === undefined) throw new CommandError(Exit.refused, 'Baton is not built: run `npm run build`');
  return dist;
}

/** A file of the build. The self-contained executable carries them inside. */
export function readShipped(path: string): string {
  return isSea() ? getAsset(path, 'utf8') : readFileSync(join(findShippedFolder(), path), 'utf8');
}
