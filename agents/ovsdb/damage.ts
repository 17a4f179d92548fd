import { createHash } from 'node:crypto';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { HEADER, HEADER_BYTES } from './database-file';

const MAGIC = 'OVSDB JSON ';
const CHUNK_BYTES = 256 << 10;

/**
 * Where a database's file stops being readable, if a good record follows that place. ovsdb-server opens such a file
 * as an older copy of itself, without a word, and cuts the rest off. A torn tail is no damage.
 */
export function findDamage(file: string): number | undefined {
  const descriptor = openSync(file, 'r');
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const read = (at: number, length: number): Buffer =>
    buffer.subarray(0, readSync(descriptor, buffer, 0, Math.min(length, CHUNK_BYTES), at));

  function findEnd(start: number, size: number): number | undefined {
    const [header, length, checksum] = HEADER.exec(read(start, HEADER_BYTES).toString('latin1')) ?? [];
    if (header === undefined) return undefined;
    const end = start + header.length + Number(length);
    if (end > size) return undefined;
    const hash = createHash('sha1');
    for (let at = start + header.length; at < end; at += CHUNK_BYTES) hash.update(read(at, end - at));
    return hash.digest('hex') === checksum ? end : undefined;
  }

  try {
    const { size } = fstatSync(descriptor);
    let good = 0;
    for (let end = findEnd(0, size); end !== undefined; end = findEnd(good, size)) good = end;
    for (let at = good + 1; at < size;) {
      const found = read(at, CHUNK_BYTES).indexOf(MAGIC);
      if (found >= 0 && findEnd(at + found, size) !== undefined) return good;
      at += found >= 0 ? found + 1 : CHUNK_BYTES - MAGIC.length;
    }
    return undefined;
  } finally {
    closeSync(descriptor);
  }
}
