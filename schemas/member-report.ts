import * as z from 'zod/mini';
import { Fork, Suspect } from './lost-writes';
import { Position } from './position';

/** Names a schema: `hash` is of its content, since versions mislead. */
export const SchemaId = z.object({ version: z.string(), hash: z.string() });
export type SchemaId = z.infer<typeof SchemaId>;

/** A stable code for scripts and a sentence for people. */
export const Problem = z.object({ code: z.string(), why: z.string() });
export type Problem = z.infer<typeof Problem>;

/** A part is absent where it is unknown, not installed or not running. */
export const Versions = z.object({
  ovs: z.optional(z.string()),
  northd: z.optional(z.string()),
  baton: z.optional(z.string()),
  /** The id of the container image, in a bundle. */
  image: z.optional(z.string()),
});
export type Versions = z.infer<typeof Versions>;

export const DatabaseReport = z.object({
  /** Absent while the server is not running. */
  live: z.optional(SchemaId),
  /** Absent if the package's schema file is missing or damaged. */
  installed: z.optional(SchemaId),
  /** The best whole copy on this node's disk. Absent if there is none, or it has no position. */
  position: z.optional(Position),
  /** Set where a copy holds rows but no position: a file from before Baton. */
  unplaced: z.optional(z.boolean()),
  /** The port of the read-only peer listener, on the report's `address`. */
  peerPort: z.int(),
  /** Where this member's last promotions after a crash began. */
  forks: z.optional(z.array(Fork)),
  /** Its set-aside files that may hold lost writes. */
  suspects: z.optional(z.array(Suspect)),
});
export type DatabaseReport = z.infer<typeof DatabaseReport>;

/**
 * - in-sync: streams from the master, and holds its schema and position
 * - syncing: is copying from the master, or about to
 * - detached: there is a master, but this member cannot follow it
 * - parked: there is no master to follow
 */
export const Sync = z.enum(['in-sync', 'syncing', 'detached', 'parked']);
export type Sync = z.infer<typeof Sync>;

/** What a member last saw of itself. Published only when it changes, so it holds no clock. */
export const MemberReport = z.object({
  format: z.literal(1),
  role: z.enum(['master', 'backup', 'active', 'stopped']),
  /** Backups only. */
  sync: z.optional(Sync),
  /** The node that this member's servers point at, if any. */
  source: z.optional(z.string()),
  /** Set where `source` is a backup, as in the chain behind a large master. */
  relayed: z.optional(z.boolean()),
  /** Set by a backup that runs other schemas than its data was last served with, as when it has converted ahead. */
  ahead: z.optional(z.boolean()),
  /** Why it does not meet the request to convert ahead that lapses at `until`. */
  notAhead: z.optional(z.object({ until: z.int(), why: z.string() })),
  /** Set by a master whose files are so large that its backups should follow one another. */
  large: z.optional(z.boolean()),
  /** Set from losing the master until following one again: how many other backups were then still in sync. */
  outlastedBy: z.optional(z.int()),
  /** Set by a backup whose Baton can take over from a demote that has left the floor for later. */
  quiet: z.optional(z.boolean()),
  /** The address of the peer listeners; an IPv6 one has no brackets. */
  address: z.optional(z.string()),
  /** By database key (`nb`, `sb`). */
  databases: z.record(z.string(), DatabaseReport),
  installed: Versions,
  running: Versions,
  /** What promoting it would do to the live schemas: `same`, `convert`, or why they would stay. */
  schemaMove: z.optional(z.string()),
  /** Why this member may not be promoted now. Absent if it may. */
  unfit: z.optional(Problem),
  /** What else is wrong. The codes are listed in docs/reference/status.md. */
  problems: z.array(Problem),
});
export type MemberReport = z.infer<typeof MemberReport>;

/** Whether going from source to source among `members` gets from `node` to `master`. */
export function leadsTo(
  members: { node: string; report?: MemberReport }[],
  node: string,
  master: string | undefined,
): boolean {
  const source = members.find((member) => member.node === node)?.report?.source;
  const others = members.filter((member) => member.node !== node);
  return source === master || (source !== undefined && leadsTo(others, source, master));
}
