import { dirname } from 'node:path';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import { readIfReadable } from '../../../agents/lib/system/files';
import { measureSpareMemory } from '../../../agents/lib/system/memory';
import { freeBytes } from '../files/scratch';
import type { Room } from './decide/judge';

export function measureRoom(databases: DatabaseSpec[], node: string, promoted: boolean): Room | undefined {
  // A conversion runs in the servers' cgroups, which need not be this command's.
  const memoryBytes = measureSpareMemory(Number(readIfReadable(databases[0]?.pidfile ?? '')));
  try {
    const bytes = Math.min(...databases.map(({ file }) => freeBytes(dirname(file))));
    return { node, bytes, memoryBytes, promoted };
  } catch {
    return undefined;
  }
}
