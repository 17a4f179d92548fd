import { constants } from 'node:fs';
import { open, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Damage, measureRecords, readChunks, withFile } from '../../../agents/lib/ovsdb/records';
import { codeOf } from '../../../agents/lib/system/errors';
import { runNiced } from './run-niced';
import { requireRoom } from './scratch';

/** A plain file, and never what a link leads to. Each chunk is written over by the next. */
export async function* readPlainFile(path: string, signal?: AbortSignal): AsyncGenerator<Buffer> {
  // Opening a FIFO would wait for a writer.
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(
    (error: unknown) => {
      throw codeOf(error) === 'ELOOP' ? new Error(`${path} is a link`) : error;
    },
  );
  try {
    const found = await file.stat();
    if (!found.isFile()) throw new Error(`${path} is not a plain file`);
    yield* readChunks(file, { start: 0, end: found.size }, signal);
  } finally {
    await file.close();
  }
}

/**
 * Copies the file of a running server, which never notices. A server only appends to its file, and compacts
 * into another, so the whole records of the open file are the database as it was at one moment.
 */
export async function copyFile(from: string, to: string, signal?: AbortSignal): Promise<void> {
  await withFile(from, async (source) => {
    const end = await measureRecords(source, { signal, isServed: true }).catch((error: unknown) => {
      throw error instanceof Damage ? new Damage(`${from} is damaged: ${error.message}`) : error;
    });
    await writeFile(to, readChunks(source, { start: 0, end }, signal), { mode: 0o600 });
  });
}

/** As promote does before it converts. It leaves neither rows that are gone nor default values, and removes `copy`. */
export async function compact(copy: string, to: string, signal?: AbortSignal): Promise<void> {
  requireRoom(dirname(to), (await stat(copy)).size);
  await rm(to, { force: true });
  const { failure } = await runNiced(['compact', copy, to], signal);
  if (failure !== undefined) throw new Error(`cannot compact the copy: ${failure}`);
  await rm(copy);
}
