import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { codeOf } from '../../../agents/lib/system/errors';
import { readChunks } from '../../../agents/lib/ovsdb/records';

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
