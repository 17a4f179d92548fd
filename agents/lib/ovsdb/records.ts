import { createHash } from 'node:crypto';
import type { FileHandle } from 'node:fs/promises';
import { findDamageFrom } from './damage';
import { HEADER, HEADER_BYTES } from './database-file';

// The standalone format of ovsdb(5): a schema record, then one record for each transaction.

const CHUNK_BYTES = 256 << 10;

/** From `start` up to, but without, `end`. */
export interface Span {
  start: number;
  end: number;
}

/** The bytes were read, and are not a database file. */
export class Damage extends Error {}

export async function readSpan(file: FileHandle, { start, end }: Span): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.alloc(end - start), 0, end - start, start);
  return buffer.subarray(0, bytesRead);
}

/** The record with which a part of a file begins, if all of it is there. */
export async function findRecord(
  file: FileHandle,
  { start: at, end: size }: Span,
): Promise<(Span & { checksum?: string }) | undefined> {
  const head = await readSpan(file, { start: at, end: Math.min(at + HEADER_BYTES, size) });
  const [header, length, checksum] = HEADER.exec(head.toString('latin1')) ?? [];
  if (header === undefined) return undefined;
  const body = { start: at + header.length, end: at + header.length + Number(length) };
  return body.end > size ? undefined : { ...body, checksum };
}

async function hashSpan(file: FileHandle, body: Span, signal?: AbortSignal): Promise<string> {
  const hash = createHash('sha1');
  for await (const chunk of readChunks(file, body, signal)) hash.update(chunk);
  return hash.digest('hex');
}

/**
 * The body of each record that was whole when this was called: a server may be appending another, and a power cut may
 * have torn the last. Where good records follow a bad one, it throws `Damage`.
 */
export async function* listRecords(file: FileHandle, signal?: AbortSignal): AsyncGenerator<Span> {
  const { size } = await file.stat();
  for (let start = 0; start < size;) {
    const record = await findRecord(file, { start, end: size });
    if (!record || (await hashSpan(file, record, signal)) !== record.checksum) {
      if (findDamageFrom(file.fd, { start, end: size }) === undefined) return;
      throw new Damage(`at byte ${start}, a bad record comes before good ones`);
    }
    yield record;
    start = record.end;
  }
}

/** The length of a file without its torn tail. */
export async function measureRecords(file: FileHandle, signal?: AbortSignal): Promise<number> {
  let end = 0;
  for await (const record of listRecords(file, signal)) end = record.end;
  return end;
}

/** Each chunk is written over by the next. */
export async function* readChunks(
  file: FileHandle,
  { start, end }: Span,
  signal?: AbortSignal,
): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - start));
  for (let at = start; at < end;) {
    signal?.throwIfAborted();
    const { bytesRead } = await file.read(buffer, 0, Math.min(buffer.length, end - at), at);
    if (bytesRead === 0) throw new Error('the file was cut short while it was being read');
    at += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}
