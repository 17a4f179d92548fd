import type { FileHandle } from 'node:fs/promises';

// The standalone format of ovsdb(5): a schema record, then one record for each transaction.

const HEADER = /^OVSDB JSON (\d+) [0-9a-f]{40}\n/;
const HEADER_BYTES = 80;

/** From `start` up to, but without, `end`. */
export interface Span {
  start: number;
  end: number;
}

export async function readSpan(file: FileHandle, { start, end }: Span): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.alloc(end - start), 0, end - start, start);
  return buffer.subarray(0, bytesRead);
}

/** The body of each record that was whole when this was called. A server may be appending another. */
export async function* listRecords(file: FileHandle): AsyncGenerator<Span> {
  const { size } = await file.stat();
  for (let at = 0; ;) {
    const head = await readSpan(file, { start: at, end: at + HEADER_BYTES });
    const [header, length] = HEADER.exec(head.toString('latin1')) ?? [];
    if (header === undefined) return;
    const start = at + header.length;
    at = start + Number(length);
    if (at > size) return;
    yield { start, end: at };
  }
}

/** Each chunk is written over by the next. */
export async function* readChunks(
  file: FileHandle,
  { start, end }: Span,
  signal?: AbortSignal,
): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafe(256 << 10);
  for (let at = start; at < end;) {
    signal?.throwIfAborted();
    const { bytesRead } = await file.read(buffer, 0, Math.min(buffer.length, end - at), at);
    if (bytesRead === 0) throw new Error('the file was cut short while it was being read');
    at += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}
