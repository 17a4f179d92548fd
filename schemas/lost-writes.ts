import * as z from 'zod/mini';
import { Copy } from './copy';

/**
 * Where a term began, told by the member that was promoted after a crash. Only its file had that state, and only
 * until it was compacted or replaced.
 */
export const Fork = z.object({
  /** The new term's. */
  tag: z.string(),
  /** Digests of all rows, each with how many transactions before the fork it held. The fork's own comes first. */
  marks: z.array(z.tuple([z.int(), z.string()])),
});
export type Fork = z.infer<typeof Fork>;

/** What a member remembers of its promotions, for one database. */
export const Promotions = z.object({
  format: z.literal(1),
  /** The tag of its last term as master. */
  led: z.string(),
  /** The newest first. */
  forks: z.array(Fork),
});
export type Promotions = z.infer<typeof Promotions>;

/**
 * What a set-aside file holds that the cluster lacks.
 * - pending: it has not been compared yet
 * - nothing: it stays only since another file of its set does
 * - lost: writes that came after the fork
 * - damaged: it cannot be read to its end
 * - unknown: it cannot be told
 */
export const Verdict = z.object({
  /** A later Baton may have other values. */
  holds: z.catch(z.enum(['pending', 'nothing', 'lost', 'damaged', 'unknown']), 'unknown'),
  /** By table, the rows that were written after the fork; if that is unknown, those that differed from the new copy. */
  rows: z.record(z.string(), z.int()),
});
export type Verdict = z.infer<typeof Verdict>;

/** A set-aside file, as its member reports it. */
export const Suspect = z.extend(Verdict, {
  /** The time with which its name begins. */
  stamp: z.string(),
  /** The tag of its term, which the other files of its set share. */
  tag: z.string(),
});
export type Suspect = z.infer<typeof Suspect>;

/** The oldest first. A set is of one term, and has one file of each database at most. */
export function groupSuspects<File extends { key: string; stamp: string; tag: string }>(
  files: File[],
): [File, ...File[]][] {
  const sets: [File, ...File[]][] = [];
  for (const file of [...files].sort((a, b) => (a.stamp < b.stamp ? -1 : 1))) {
    const set = sets.find((each) => each.every(({ key, tag }) => tag === file.tag && key !== file.key));
    if (set) set.push(file);
    else sets.push([file]);
  }
  return sets;
}

/** Kept on the disk for as long as the file is. */
export const SuspectLabel = z.extend(Verdict, {
  format: z.literal(1),
  copy: Copy,
  /** Whether this member was the master that wrote the file. */
  wasMaster: z.boolean(),
  /** Whether the fork was known when it was compared. If not, it is compared again once it is. */
  hadFork: z.boolean(),
});
export type SuspectLabel = z.infer<typeof SuspectLabel>;

/** In `baton status --json`: a set that holds, or may hold, writes which the cluster lacks. */
export const LostWrites = z.object({
  /** As `baton snapshot list` names it. */
  set: z.string(),
  databases: z.record(z.string(), Verdict),
});
export type LostWrites = z.infer<typeof LostWrites>;

/** Such as `Logical_Switch 2, ACL 1`, the most first. */
export const formatRows = ({ rows }: Verdict): string =>
  Object.entries(rows)
    .sort(([, a], [, b]) => b - a)
    .map(([table, count]) => `${table} ${count}`)
    .join(', ');

export const nameKeptSet = (stamp: string, shelf: string, node: string): string =>
  `${stamp}-${shelf}-${node}`;

/** The digest of all rows after one record. */
export interface State {
  record: number;
  digest: string;
}
