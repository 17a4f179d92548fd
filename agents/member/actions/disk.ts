import { rmSync, statfsSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf } from '../../lib/system/errors';
import type { Disk } from '../../lib/protocol/observed';
import type { MemberSpec } from '../../lib/protocol/spec';

const LEAST_FREE_BYTES = 256 << 10;

/** Root may use blocks that statfs calls unavailable, and not all that it calls free. Only a write tells. */
function takesWrite(file: string): boolean {
  try {
    writeFileSync(file, Buffer.alloc(LEAST_FREE_BYTES));
    return true;
  } catch (error) {
    if (codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT') return false;
    throw error;
  } finally {
    rmSync(file, { force: true });
  }
}

export const measureFiles = ({ databases }: MemberSpec): number =>
  databases.reduce((sum, { file }) => sum + (statSync(file, { throwIfNoEntry: false })?.size ?? 0), 0);

export function observeDisk(spec: MemberSpec): Disk {
  const used = measureFiles(spec);
  const states = spec.databases.map(({ file }): Disk => {
    const { bavail, bfree, bsize } = statfsSync(dirname(file));
    if (bavail * bsize < LEAST_FREE_BYTES && !takesWrite(`${file}.probe`)) return 'full';
    return bfree * bsize < used + LEAST_FREE_BYTES ? 'tight' : 'ample';
  });
  return (['full', 'tight'] as const).find((state) => states.includes(state)) ?? 'ample';
}
