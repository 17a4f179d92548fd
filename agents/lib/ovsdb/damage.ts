import { createHash } from 'node:crypto';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { HEADER, HEADER_BYTES } from './database-file';

const MAGIC = 'OVSDB JSON ';
const CHUNK_BYTES = 256 << 10;

/** As `findDamage`, for a part of an open file. A record is due at its start. */
export function findDamageFrom(descriptor: number, part: { start: number; end: number }): number | undefined {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const read = (at: number, length: number): Buffer =>
    buffer.subarray(0, readSync(descriptor, buffer, 0, Math.min(length, CHUNK_BYTES), at));

  function findEnd(start: number): number | undefined {
    const [header, length, checksum] = HEADER.exec(read(start, HEADER_BYTES).toString('latin1')) ?? [];
    if (header === undefined) return undefined;
    const end = start + header.length + Number(length);
    if (end > part.end) return undefined;
    const hash = createHash('sha1');
    for (let at = start + header.length; at < end; at += CHUNK_BYTES) hash.update(read(at, end - at));
    return hash.digest('hex') === checksum ? end : undefined;
  }

  let good = part.start;
  for (let end = findEnd(good); end !== undefined; end = findEnd(good)) good = end;
  for (let at = good + 1; at < part.end;) {
    const found = read(at, CHUNK_BYTES).indexOf(MAGIC);
    if (found >= 0 && findEnd(at + found) !== undefined) return good;
    at += found >= 0 ? found + 1 : CHUNK_BYTES - MAGIC.length;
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
    return findDamageFrom(descriptor, { start: 0, end: fstatSync(descriptor).size });
  } finally {
    closeSync(descriptor);
  }
}
