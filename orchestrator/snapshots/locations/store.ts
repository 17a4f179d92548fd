import type { Location } from '../../../schemas/location';
import { UsageError } from '../../core/exit';

/** Written last and removed first: a snapshot exists exactly while this file does. */
export const MANIFEST = 'manifest.json';
export const LARGEST_MANIFEST = 1024 * 1024;
/** What was left half-written this long ago has no writer any more. */
export const ABANDONED_AFTER = 24 * 3_600_000;

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** One node's copy of a snapshot, or the only one, in a bucket. */
export interface StoredCopy {
  node?: string;
  /** Cut off after `LARGEST_MANIFEST` bytes. */
  manifest: string;
}

/** `warnings` are sentences for the user: a node that was not reached, or fewer copies than wanted. */
export interface Listing {
  /** By name, each with at least one copy. */
  snapshots: { name: string; copies: StoredCopy[] }[];
  warnings: string[];
}

export interface Outcome {
  /** Empty for a bucket. */
  nodes: string[];
  warnings: string[];
}

/** A snapshot that is being written. Nothing lists it before `commit`. One call at a time. */
export interface Draft {
  /** A chunk must not be changed once it has been yielded. */
  put(file: string, content: Bytes): Promise<void>;
  commit(manifest: string): Promise<Outcome>;
  /** Removes what was put, unless it was committed. It never fails. */
  discard(): Promise<void>;
}

/** One resource's snapshots in one location. */
export interface Store {
  readonly location: Location;
  /** Writes, reads back and removes a small file: on `node`, for a directory, which `create` makes if need be. */
  probe(node?: string, create?: boolean): Promise<void>;
  /** Refuses a name that is taken. */
  begin(snapshot: string): Promise<Draft>;
  list(): Promise<Listing>;
  /** From `node`, for a directory. It throws rather than end early. */
  get(snapshot: string, file: string, node?: string): AsyncIterable<Buffer>;
  /** Gives the nodes that it was removed from. One that is not there is no error. */
  remove(snapshot: string): Promise<Outcome>;
  /** Removes what writers that died have left, once it is `ABANDONED_AFTER` old. */
  sweep(): Promise<void>;
}

/** Whether `text` may name a snapshot, or a file in one. No such name leads out of its folder. */
export const isStoredName = (text: string): boolean => /^[A-Za-z0-9_][\w.-]{0,127}$/.test(text);

export function requireStoredNames(...names: string[]): void {
  const bad = names.find((name) => !isStoredName(name));
  if (bad === undefined) return;
  const rule = 'up to 128 letters, digits and _ . -, with no dot or hyphen first';
  throw new UsageError(
    `${JSON.stringify(bad.slice(0, 140))} cannot name a snapshot or a file in one: use ${rule}`,
  );
}

export const byName = (a: { name: string }, b: { name: string }): number => (a.name < b.name ? -1 : 1);

/** Stops once it has more than `limit` bytes, so a longer result says that there may be more. */
export async function readPast(chunks: AsyncIterable<Buffer>, limit: number): Promise<Buffer> {
  const copies: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    copies.push(Buffer.from(chunk));
    size += chunk.length;
    if (size > limit) break;
  }
  return Buffer.concat(copies);
}
