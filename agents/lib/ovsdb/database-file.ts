import { createHash } from 'node:crypto';
import { closeSync, openSync, readSync } from 'node:fs';
import * as z from 'zod/mini';
import { formatJson } from '../../../schemas/json';
import { codeOf } from '../system/errors';

// The standalone format of ovsdb(5): a schema record, then one record for each transaction.

export const MAGIC = 'OVSDB JSON ';
export const CLUSTER_MAGIC = 'OVSDB CLUSTER ';
export const matchHeader = (magic: string): RegExp => new RegExp(`^${magic}(\\d+) ([0-9a-f]{40})\\n`);
const HEADER = matchHeader(MAGIC);
export const HEADER_BYTES = 80;
const LARGEST_SCHEMA = 4 << 20;

const sha1 = (bytes: Buffer): string => createHash('sha1').update(bytes).digest('hex');

export const formatHeader = (bytes: number, checksum: string, magic = MAGIC): string =>
  `${magic}${bytes} ${checksum}\n`;

export function formatDatabaseFile(schema: unknown, ...transactions: unknown[]): Buffer {
  return Buffer.concat(
    [schema, ...transactions].flatMap((record) => {
      const body = Buffer.from(`${formatJson(record)}\n`);
      return [Buffer.from(formatHeader(body.length, sha1(body))), body];
    }),
  );
}

function readHead(file: string): Buffer | undefined {
  let descriptor: number;
  try {
    descriptor = openSync(file, 'r');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
  try {
    const read = (length: number): Buffer => {
      const bytes = Buffer.allocUnsafe(length);
      return bytes.subarray(0, readSync(descriptor, bytes, 0, length, 0));
    };
    const schemaLength = Number(HEADER.exec(read(HEADER_BYTES).toString('latin1'))?.[1] ?? 0);
    return read(HEADER_BYTES + Math.min(schemaLength, LARGEST_SCHEMA));
  } finally {
    closeSync(descriptor);
  }
}

export type FileState = 'usable' | 'missing' | 'damaged' | 'foreign' | 'clustered';

/** Whether ovsdb-server could open `file` as `database`. A cut-off tail does not stop it. */
export function inspectDatabaseFile(file: string, database: string): FileState {
  const head = readHead(file);
  if (!head) return 'missing';
  const start = head.toString('latin1', 0, HEADER_BYTES);
  if (start.startsWith(CLUSTER_MAGIC)) return 'clustered';
  const [header, length, checksum] = HEADER.exec(start) ?? [];
  if (header === undefined) return 'damaged';
  const body = head.subarray(header.length, header.length + Number(length));
  if (sha1(body) !== checksum) return 'damaged';
  try {
    return z.parse(z.object({ name: z.string() }), JSON.parse(body.toString())).name === database
      ? 'usable'
      : 'foreign';
  } catch {
    return 'damaged';
  }
}

/** Whether some table has this column in the schema of `file`, which need not be the installed one. */
export function namesColumn(file: string, column: string): boolean {
  return readHead(file)?.includes(`${JSON.stringify(column)}:`) ?? false;
}
