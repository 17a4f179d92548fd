import { open, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../agents/lib/system/errors';
import { samePosition, sameTerm } from '../../agents/lib/protocol/positions';
import type { PositionPlace } from '../../agents/lib/ovsdb/compare-rows';
import { Damage, measureRecords, readChunks, withFile } from '../../agents/lib/ovsdb/records';
import type { Problem } from '../../schemas/member-report';
import { identifySchema } from '../../schemas/ovsdb-schema';
import type { SnapshotDatabase } from '../../schemas/snapshot';
import { Refusal } from '../core/exit';
import { flattenInPlace } from './files/flatten';
import { withScratch } from './files/scratch';
import { type Scan, scanDatabase } from './files/scan';
import type { Copy, Expected, Found } from './found';

/** Why one copy of a snapshot is of no use. Another may be. */
export class BadCopy extends Error {
  constructor(
    readonly code: string,
    why: string,
  ) {
    super(why);
  }
}

export interface Checked {
  database: SnapshotDatabase;
  scan: Scan;
}

interface CheckOptions {
  /** Where to save each file as it is read. */
  fileFor?: (key: string) => string;
  /** The size of the copy. Without `fileFor`, kept files pass through a folder that needs that much room. */
  bytes?: number;
  signal?: AbortSignal;
}

export const placeIn = ({ table, column }: Pick<Expected, 'table' | 'column'>): PositionPlace => ({
  globalTable: table,
  positionColumn: column,
});

export function describeFile({ key, name, file, table, column }: Expected, scan: Scan): SnapshotDatabase {
  const [{ bytes, sha256 }, position] = [scan, scan.record?.at ?? null];
  return { key, name, file, bytes, sha256, schema: identifySchema(scan.schema), table, column, position };
}

async function* readBounded(copy: Copy, { file, bytes = Infinity }: Expected): AsyncGenerator<Buffer> {
  let length = 0;
  try {
    for await (const chunk of copy.read(file)) {
      length += chunk.length;
      if (length > bytes) break;
      yield chunk;
    }
  } catch (error) {
    throw new BadCopy('unreadable', messageOf(error));
  }
  if (length > bytes) throw new Damage(`it is longer than the ${bytes} bytes that were written`);
  if (length < bytes && bytes !== Infinity) throw new Damage(`it has ${length} of its ${bytes} bytes`);
}

async function* saveAlong(
  chunks: AsyncIterable<Buffer>,
  path: string | undefined,
  signal?: AbortSignal,
): AsyncGenerator<Buffer> {
  const file = path === undefined ? undefined : await open(path, 'w', 0o600);
  try {
    for await (const chunk of chunks) {
      signal?.throwIfAborted();
      await file?.appendFile(chunk);
      yield chunk;
    }
  } finally {
    await file?.close();
  }
}

/** A kept file has no manifest to give its length, and only all of it tells a torn tail from damage. */
async function scanKept(copy: Copy, expected: Expected, path: string, signal?: AbortSignal): Promise<Scan> {
  await writeFile(path, readBounded(copy, expected), { mode: 0o600, signal });
  await flattenInPlace(path, signal);
  return withFile(path, async (file) => {
    const end = await measureRecords(file, { signal });
    if (end === 0 && (await file.stat()).size > 0) throw new Damage('it does not begin with a schema');
    return scanDatabase(readChunks(file, { start: 0, end }, signal), placeIn(expected));
  });
}

function scanCopy(copy: Copy, expected: Expected, options: CheckOptions): Promise<Scan> {
  const { fileFor, signal } = options;
  const path = fileFor?.(expected.key);
  if (expected.sha256 !== undefined)
    return scanDatabase(saveAlong(readBounded(copy, expected), path, signal), placeIn(expected));
  if (path !== undefined) return scanKept(copy, expected, path, signal);
  return withScratch(options.bytes ?? 0, (folder) =>
    scanKept(copy, expected, join(folder, 'kept.db'), signal),
  );
}

function findMismatch(expected: Expected, found: SnapshotDatabase, scan: Scan): string | undefined {
  if (scan.schema.name !== expected.name) return `it holds ${scan.schema.name}, not ${expected.name}`;
  // A file that a member kept may have lost its tail, and a server takes it all the same.
  if (expected.sha256 === undefined) return scan.row ? undefined : 'it holds no data';
  if (found.sha256 !== expected.sha256) return 'it does not match its checksum';
  if (scan.wholeBytes < scan.bytes) return 'its last record is cut short';
  if (found.schema.hash !== expected.schema?.hash) return 'it has another schema than the manifest says';
  const [at, said] = [found.position ?? undefined, expected.position ?? undefined];
  return at === said || samePosition(at, said) ? undefined : 'it has another position than the manifest says';
}

/** Turns damage to `file` into a `BadCopy`. */
export async function catchDamage<T>(file: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof Damage ? new BadCopy('corrupted', `${file} is damaged: ${error.message}`) : error;
  }
}

/** Reads all of one copy, and throws a `BadCopy` unless it is what it should be. */
export async function checkCopy(copy: Copy, options: CheckOptions): Promise<Checked[]> {
  const { contents } = copy;
  if ('kind' in contents) throw new BadCopy(contents.code, contents.why);
  const checked: Checked[] = [];
  for (const expected of contents) {
    await catchDamage(expected.file, async () => {
      const scan = await scanCopy(copy, expected, options);
      const database = describeFile(expected, scan);
      const mismatch = findMismatch(expected, database, scan);
      if (mismatch !== undefined) throw new Damage(mismatch);
      checked.push({ database, scan });
    });
  }
  const [first, ...others] = checked.map(({ scan }) => scan.record?.at);
  const kept = contents.some(({ sha256 }) => sha256 === undefined);
  if (kept && others.some((other) => other !== first && !sameTerm(other, first)))
    throw new BadCopy('mismatched', 'its files are from different terms, and so were not served together');
  return checked;
}

/** Gives what `use` makes of the first copy in which it finds no flaw. `deed` is as in "cannot be restored". */
export async function useFirstGood<T>(
  found: Found,
  deed: string,
  use: (copy: Copy) => Promise<T>,
): Promise<{ result: T; warnings: Problem[] }> {
  const flaws: Problem[] = [];
  for (const copy of found.copies) {
    try {
      const warnings = flaws.map(({ code, why }) => ({ code, why: `passed over the copy on ${why}` }));
      return { result: await use(copy), warnings };
    } catch (error) {
      if (!(error instanceof BadCopy)) throw error;
      flaws.push({ code: error.code, why: `${copy.place}: ${error.message}` });
    }
  }
  const why = `${found.name} cannot be ${deed} (${flaws.map((flaw) => flaw.why).join('; ')})`;
  throw new Refusal({ code: flaws[0]?.code ?? 'unreadable', why });
}
