import { existsSync, lstatSync, mkdtempSync, readdirSync, rmSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { measureFiles } from '../../../agents/lib/system/files';
import { Refusal } from '../../core/exit';
import { formatBytes } from '../../core/decide/bytes';

const PREFIX = 'baton-rehearsal-';
/** tmpfs and ramfs, as statfs(2) names them. */
const IN_MEMORY = [0x01021994, 0x858458f6];
/** Left free, since the disk may be the one that the databases write to. */
const RESERVE_BYTES = 64 << 20;

export function freeBytes(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize;
}

/** 0 where this user may not see them. */
export function guessSize(databases: { file: string }[]): number {
  try {
    return measureFiles(databases);
  } catch {
    return 0;
  }
}

export function requireRoom(folder: string, bytes: number): void {
  const [free, needed] = [freeBytes(folder), bytes + RESERVE_BYTES];
  if (free >= needed) return;
  const why = `it needs ${formatBytes(needed)} in ${folder}, which has ${formatBytes(free)} free; set TMPDIR to a larger disk`;
  throw new Refusal({ code: 'no-room', why });
}

/** A command that was killed leaves a copy of the data behind. */
function removeAbandoned(parent: string): void {
  for (const name of readdirSync(parent)) {
    const pid = new RegExp(`^${PREFIX}(\\d+)-\\w{6}$`).exec(name)?.[1];
    if (pid === undefined || existsSync(`/proc/${pid}`)) continue;
    const found = lstatSync(join(parent, name), { throwIfNoEntry: false });
    if (found?.isDirectory() && found.uid === process.geteuid?.())
      rmSync(join(parent, name), { recursive: true, force: true });
  }
}

/** Runs `use` with a folder on a disk that only this user can enter, and removes it afterwards. */
export async function withScratch<T>(bytes: number, use: (folder: string) => Promise<T>): Promise<T> {
  const parent = [process.env.TMPDIR, '/var/tmp', '/tmp'].find(
    (each) => each && existsSync(each) && !IN_MEMORY.includes(statfsSync(each).type),
  );
  if (!parent)
    throw new Refusal({
      code: 'no-room',
      why: 'neither /var/tmp nor /tmp is on a disk; set TMPDIR to a folder that is',
    });
  removeAbandoned(parent);
  requireRoom(parent, bytes);
  const folder = mkdtempSync(join(parent, `${PREFIX}${process.pid}-`));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
