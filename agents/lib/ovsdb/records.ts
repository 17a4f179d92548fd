import { createHash, type Hash } from 'node:crypto';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { type OvsdbSchema, parseSchema } from '../../../schemas/ovsdb-schema';
import { HEADER_BYTES, MAGIC, matchHeader } from './database-file';

const CHUNK_BYTES = 256 << 10;
const NEWLINE = 0x0a;

/** From `start` up to, but without, `end`. */
export interface Span {
  start: number;
  end: number;
}

/** The bytes were read, and are not a database file. */
export class Damage extends Error {}

class CutShort extends Error {}

export interface RecordVisitor {
  /** A piece of a record's JSON, which has not been checked yet. */
  body?: (piece: Buffer) => void;
  /** The record matches its checksum, and this is where its JSON lies. */
  record?: (body: Span) => void;
}

/** Checks the records of a database file as its bytes come, up to the first bad one. It holds on to no chunk. */
export class RecordParser {
  /** Where the good records end. */
  end: number;
  /** What is wrong with the record that follows them. Unset while that may be only incomplete. */
  fault: 'header' | 'checksum' | undefined;
  private header = '';
  private readonly pattern: RegExp;
  private body: (Span & { checksum?: string; hash: Hash }) | undefined;

  /** `offset` is where in the file the first chunk begins. */
  constructor(
    private readonly visitor: RecordVisitor = {},
    private offset = 0,
    magic = MAGIC,
  ) {
    this.pattern = matchHeader(magic);
    this.end = offset;
  }

  push(chunk: Buffer): void {
    for (let rest = chunk; rest.length > 0 && !this.fault;) {
      const { body } = this;
      const wanted = body ? body.end - this.offset : rest.indexOf(NEWLINE) + 1 || rest.length;
      const piece = rest.subarray(0, body ? wanted : Math.min(wanted, HEADER_BYTES));
      rest = rest.subarray(piece.length);
      this.offset += piece.length;
      if (body) {
        body.hash.update(piece);
        this.visitor.body?.(piece);
      } else this.addToHeader(piece);
      if (this.body?.end === this.offset) this.endRecord(this.body);
    }
  }

  private addToHeader(piece: Buffer): void {
    this.header += piece.toString('latin1');
    if (!this.header.endsWith('\n') && this.header.length < HEADER_BYTES) return;
    const [, length, checksum] = this.pattern.exec(this.header) ?? [];
    this.header = '';
    if (length === undefined) this.fault = 'header';
    else
      this.body = {
        start: this.offset,
        end: this.offset + Number(length),
        checksum,
        hash: createHash('sha1'),
      };
  }

  private endRecord({ start, end, checksum, hash }: NonNullable<RecordParser['body']>): void {
    this.body = undefined;
    if (hash.digest('hex') !== checksum) this.fault = 'checksum';
    else {
      this.visitor.record?.({ start, end });
      this.end = end;
    }
  }
}

export async function withFile<T>(path: string, use: (file: FileHandle) => Promise<T>): Promise<T> {
  const file = await open(path);
  try {
    return await use(file);
  } finally {
    await file.close();
  }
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
    if (bytesRead === 0) throw new CutShort('the file was cut short while it was being read');
    at += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

/** As `readChunks`, without a turn of the event loop for each of many small records. */
export function* readChunksNow(file: FileHandle, { start, end }: Span): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - start));
  for (let at = start; at < end;) {
    const bytesRead = readSync(file.fd, buffer, 0, Math.min(buffer.length, end - at), at);
    if (bytesRead === 0) throw new CutShort('the file was cut short while it was being read');
    at += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

export async function readText(file: FileHandle, { start, end }: Span): Promise<string> {
  const { buffer, bytesRead } = await file.read(Buffer.alloc(end - start), 0, end - start, start);
  return buffer.toString('utf8', 0, bytesRead);
}

export const readSchemaRecord = async (file: FileHandle, span: Span): Promise<OvsdbSchema> =>
  parseSchema(await readText(file, span));

/** As `findDamage`, for a part of an open file. A record is due at its start. */
function findDamageIn(descriptor: number, part: Span, magic = MAGIC): number | undefined {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const read = (at: number): Buffer =>
    buffer.subarray(0, readSync(descriptor, buffer, 0, Math.min(part.end - at, CHUNK_BYTES), at));

  /** Where the good records from `start` on end. It need not look for any beyond `enough`. */
  function skipGood(start: number, enough: number): number {
    const parser = new RecordParser({}, start, magic);
    for (let at = start; at < part.end && !parser.fault && parser.end < enough; at += CHUNK_BYTES)
      parser.push(read(at));
    return parser.end;
  }

  const good = skipGood(part.start, part.end);
  for (let at = good + 1; at < part.end;) {
    const found = read(at).indexOf(magic);
    at += found < 0 ? CHUNK_BYTES - magic.length : found;
    if (found < 0) continue;
    if (skipGood(at, at + 1) > at) return good;
    at++;
  }
  return undefined;
}

/**
 * Where a database's file stops being readable, if a good record follows that place. ovsdb-server opens such a file
 * as an older copy of itself, without a word, and cuts the rest off. A torn tail is no damage.
 */
export function findDamage(file: string): number | undefined {
  const descriptor = openSync(file, 'r');
  try {
    return findDamageIn(descriptor, { start: 0, end: fstatSync(descriptor).size });
  } finally {
    closeSync(descriptor);
  }
}

export interface Listing {
  signal?: AbortSignal;
  /** A running server has not lost power: if its last record is all there and bad, it serves a write that the file lacks. */
  isServed?: boolean;
  /** By default a standalone file's. */
  magic?: string;
}

/**
 * The body of each record that was whole when this was called: a server may be appending another, and a power cut may
 * have torn the last. Where good records follow a bad one, it throws `Damage`.
 */
export async function* listRecords(
  file: FileHandle,
  { signal, isServed, magic }: Listing = {},
): AsyncGenerator<Span> {
  const { size } = await file.stat();
  const found: Span[] = [];
  const parser = new RecordParser({ record: (body) => found.push(body) }, 0, magic);
  try {
    for await (const chunk of readChunks(file, { start: 0, end: size }, signal)) {
      parser.push(chunk);
      yield* found.splice(0);
      if (parser.fault) break;
    }
  } catch (error) {
    // A server cuts a torn tail off at its first write.
    if (!(error instanceof CutShort)) throw error;
  }
  const { end, fault } = parser;
  if (findDamageIn(file.fd, { start: end, end: size }, magic) !== undefined)
    throw new Damage(`at byte ${end}, a bad record comes before good ones`);
  if (isServed && fault === 'checksum')
    throw new Damage(`at byte ${end}, a record does not match its checksum`);
}

/** The length of a file without its torn tail. */
export async function measureRecords(file: FileHandle, listing?: Listing): Promise<number> {
  let end = 0;
  for await (const record of listRecords(file, listing)) end = record.end;
  return end;
}
