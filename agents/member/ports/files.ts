import {
  appendFileSync,
  chmodSync,
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statfsSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { findDamage } from '../../lib/ovsdb/records';
import { formatDatabaseFile, inspectDatabaseFile } from '../../lib/ovsdb/database-file';
import { HeldFile } from '../../lib/ovsdb/wipes';
import type { Disk } from '../../lib/protocol/observed';
import type { MemberSpec } from '../../lib/protocol/spec';
import { codeOf } from '../../lib/system/errors';
import { flush, measureFiles, moveDurably, readIfThere, stampOf, writeDurably } from '../../lib/system/files';
import { measureSpareMemory } from '../../lib/system/memory';
import { runOvsdbTool } from '../../lib/ovsdb/ovsdb-tool';
import type { Files, Storage } from './ports';
import { readFork, findLostWrites } from './compare-files';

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

export function observeDisk(spec: MemberSpec): Disk {
  const used = measureFiles(spec.databases);
  const states = spec.databases.map(({ file }): Disk => {
    const { bavail, bfree, bsize } = statfsSync(dirname(file));
    if (bavail * bsize < LEAST_FREE_BYTES && !takesWrite(`${file}.probe`)) return 'full';
    return bfree * bsize < used + LEAST_FREE_BYTES ? 'tight' : 'ample';
  });
  return (['full', 'tight'] as const).find((state) => states.includes(state)) ?? 'ample';
}

export const systemFiles: Files = {
  read: readIfThere,
  exists: existsSync,
  stat: (file) => statSync(file),
  statIfThere: (file) => statSync(file, { throwIfNoEntry: false }),
  stamp: stampOf,
  list: (folder) => readdirSync(folder),
  makeFolder: (folder) => void mkdirSync(folder, { recursive: true, mode: 0o700 }),
  write: writeFileSync,
  append: appendFileSync,
  replace(file, text) {
    writeFileSync(`${file}.${process.pid}`, text);
    renameSync(`${file}.${process.pid}`, file);
  },
  rename: renameSync,
  link: linkSync,
  copy: copyFileSync,
  truncate: truncateSync,
  remove: (file) => rmSync(file, { force: true }),
  flush,
  writeDurably,
  moveDurably,
};

export const systemStorage: Storage = {
  inspect: ({ file, name }) => inspectDatabaseFile(file, name),
  findDamage,
  hold: (database) => new HeldFile(database),
  create: (file, schema) => writeFileSync(file, formatDatabaseFile(schema), { mode: 0o640 }),
  async compact(from, to, memory, deadline) {
    await runOvsdbTool(['compact', from, to], deadline, { memory });
  },
  async convert(from, { schemaFile }, to, memory, deadline) {
    await runOvsdbTool(['convert', from, schemaFile, to], deadline, { memory });
    chmodSync(to, 0o640);
  },
  measureSpareMemory,
  measureFiles: ({ databases }) => measureFiles(databases),
  observeDisk,
  readFork,
  findLostWrites,
};
