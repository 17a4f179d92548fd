import type { Span } from './records';

/** Where a record says what becomes of one row. It is empty if the row is deleted. */
export interface Change extends Span {
  /** Counted from the first transaction, which is 0. */
  record: number;
}

export const BUCKETS = 256;

/** A UUID, then the start, the length and the record. */
const ENTRY_BYTES = 16 + 6 + 4 + 4;
const PAGE_BYTES = 64 * ENTRY_BYTES;
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** The changes to one table's rows. As objects, 200,000 would take some 30 MB, so only one bucket's are at a time. */
export class ChangeIndex {
  private readonly buckets = new Map<number, { pages: Buffer[]; bytes: number }>();

  add(uuid: string, { start, end, record }: Change): void {
    if (!UUID.test(uuid)) throw new Error(`${JSON.stringify(uuid.slice(0, 40))} is not a row's UUID`);
    const number = parseInt(uuid.slice(-2), 16);
    const bucket = this.buckets.get(number) ?? { pages: [], bytes: 0 };
    this.buckets.set(number, bucket);
    const page = (bucket.pages[Math.floor(bucket.bytes / PAGE_BYTES)] ??= Buffer.alloc(PAGE_BYTES));
    const at = bucket.bytes % PAGE_BYTES;
    page.write(uuid.replaceAll('-', ''), at, 'hex');
    page.writeUIntLE(start, at + 16, 6);
    page.writeUInt32LE(end - start, at + 22);
    page.writeUInt32LE(record, at + 26);
    bucket.bytes += ENTRY_BYTES;
  }

  /** By UUID, the oldest change first. A row is in the same bucket of every file. */
  list(number: number): Map<string, Change[]> {
    const rows = new Map<string, Change[]>();
    const { pages = [], bytes = 0 } = this.buckets.get(number) ?? {};
    const entries = Buffer.concat(pages, bytes);
    for (let at = 0; at < bytes; at += ENTRY_BYTES) {
      const uuid = entries.toString('hex', at, at + 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
      const start = entries.readUIntLE(at + 16, 6);
      const changes = rows.get(uuid) ?? [];
      changes.push({
        start,
        end: start + entries.readUInt32LE(at + 22),
        record: entries.readUInt32LE(at + 26),
      });
      rows.set(uuid, changes);
    }
    return rows;
  }
}
