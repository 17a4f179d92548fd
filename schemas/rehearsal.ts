import * as z from 'zod/mini';
import { Problem, SchemaId } from './member-report';
import { PauseEstimate } from './pause';
import { SchemaChange } from './schema-diff';

// `baton schema rehearse --json`. Every field is always there.

/** Data that the conversion would discard. A default value is no data. */
export const Dropped = z.object({
  table: z.string(),
  /** Null where whole rows go. */
  column: z.nullable(z.string()),
  rows: z.int(),
  /**
   * - removed: the new schema lacks the table or column
   * - unreferenced: nothing would refer to these rows any more, so ovsdb-server collects them
   * - dangling: weak references whose rows would be gone
   * - ephemeral: the column would no longer be kept on disk
   */
  cause: z.enum(['removed', 'unreferenced', 'dangling', 'ephemeral']),
});
export type Dropped = z.infer<typeof Dropped>;

/** A row that the new schema forbids. */
export const Blocker = z.object({
  table: z.string(),
  uuid: z.string(),
  /** The first rule that it breaks. */
  rule: z.enum(['type', 'enum', 'range', 'length', 'size', 'reference', 'index', 'max-rows']),
  columns: z.array(z.string()),
  why: z.string(),
  /** Those of its columns that name it, as text. Never a map, nor anything else that could hold a secret. */
  row: z.record(z.string(), z.string()),
});
export type Blocker = z.infer<typeof Blocker>;

export const DatabaseRehearsal = z.object({
  key: z.string(),
  name: z.string(),
  from: SchemaId,
  to: SchemaId,
  changes: z.array(SchemaChange),
  /** Whose copy was converted, and how it was read. Null if the schema stays, and no copy was needed. */
  source: z.nullable(z.object({ node: z.string(), through: z.enum(['file', 'peer-listener']) })),
  /** What `ovsdb-tool convert` took, leaving out any wait for a processor. */
  milliseconds: z.int(),
  /** Of the compacted copy. If the schema stays, of this node's file. */
  bytes: z.int(),
  dropped: z.array(Dropped),
  /** The first few of `blockerCount`. */
  blockers: z.array(Blocker),
  blockerCount: z.int(),
});
export type DatabaseRehearsal = z.infer<typeof DatabaseRehearsal>;

export const Rehearsal = z.object({
  /** No schema would change. */
  identical: z.boolean(),
  losesData: z.boolean(),
  /** The expected pause in writes: a hand-over, and the conversion in it. On RAFT, the longest that a server stalls. */
  pauseMilliseconds: z.int(),
  /** The same as a range, which also counts this site's clients and past hand-overs. Null from a gateway with 0.1.0. */
  pause: z._default(z.nullable(PauseEstimate), null),
  /** The free room that promote needs beside the database files. */
  diskBytes: z.int(),
  /** The spare memory that promote needs. Null from a gateway whose Baton does not measure it. */
  memoryBytes: z._default(z.nullable(z.int()), null),
  /** 0 on RAFT, which has no promote. */
  promoteTimeoutMilliseconds: z.int(),
  databases: z.array(DatabaseRehearsal),
  /** If there is one, do not go on. The codes are listed in docs/reference/refusals.md. */
  problems: z.array(Problem),
  warnings: z.array(Problem),
});
export type Rehearsal = z.infer<typeof Rehearsal>;
