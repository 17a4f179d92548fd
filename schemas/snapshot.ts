import * as z from 'zod/mini';
import { Problem, SchemaId } from './member-report';
import { Position } from './position';

export const SnapshotReason = z.enum(['manual', 'scheduled', 'update', 'adopt', 'migrate']);
export type SnapshotReason = z.infer<typeof SnapshotReason>;

export const SnapshotDatabase = z.object({
  key: z.string(),
  name: z.string(),
  /** A name in the snapshot's own folder, never a path. */
  file: z.string(),
  bytes: z.int().check(z.gte(0)),
  sha256: z.string(),
  schema: SchemaId,
  /** The one-row table, and its map, that hold the position. */
  table: z.string(),
  column: z.string(),
  /** Null for data that Baton's agent has never served. */
  position: z.nullable(Position),
});
export type SnapshotDatabase = z.infer<typeof SnapshotDatabase>;

export const Manifest = z.object({
  format: z.literal(1),
  resource: z.string(),
  /** When the copying began, in ISO 8601 and UTC. */
  created: z.iso.datetime(),
  /** A later Baton may have other reasons than `SnapshotReason`. */
  reason: z.string(),
  by: z.string(),
  baton: z.string(),
  /** The node that the data came from. */
  source: z.string(),
  /** RAFT only: the id of the Northbound's cluster. */
  clusterId: z.optional(z.string()),
  databases: z.array(SnapshotDatabase).check(z.minLength(1)),
});
export type Manifest = z.infer<typeof Manifest>;

/** One snapshot, or one set of files that a member has kept. */
export const ListedSnapshot = z.object({
  name: z.string(),
  /** Null for kept files. */
  location: z.nullable(z.string()),
  /** The nodes, or the address, that hold it. */
  places: z.array(z.string()),
  created: z.string(),
  /** A `SnapshotReason`, or for kept files `before-conversion` or `set-aside`. */
  reason: z.string(),
  bytes: z.int(),
  /** The keys of its databases. */
  databases: z.array(z.string()),
});
export type ListedSnapshot = z.infer<typeof ListedSnapshot>;

/** `baton snapshot create --json`. */
export const CreatedSnapshot = z.extend(ListedSnapshot, {
  location: z.string(),
  source: z.string(),
  warnings: z.array(Problem),
});
export type CreatedSnapshot = z.infer<typeof CreatedSnapshot>;

/** `baton snapshot list --json`: the newest first, and what could not be read. */
export const SnapshotList = z.object({ snapshots: z.array(ListedSnapshot), problems: z.array(Problem) });
export type SnapshotList = z.infer<typeof SnapshotList>;

/** `baton snapshot verify --json`. */
export const Verification = z.object({
  name: z.string(),
  /** Whether every copy is good. */
  good: z.boolean(),
  copies: z.array(z.object({ place: z.string(), problem: z.nullable(Problem) })),
  /** As the first good copy has them. Empty if there is none. */
  databases: z.array(SnapshotDatabase),
});
export type Verification = z.infer<typeof Verification>;

/** `baton snapshot prune --json` and `delete --json`. Kept files have an empty `location`. With `--dry-run`, what would go. */
export const Pruning = z.object({
  removed: z.array(z.object({ name: z.string(), location: z.string() })),
  problems: z.array(Problem),
});
export type Pruning = z.infer<typeof Pruning>;

/** `baton snapshot restore --json`. */
export const Restoration = z.object({
  name: z.string(),
  created: z.string(),
  /** When each database was last written; null if its file does not tell. An older Baton gives none. */
  lastWrites: z.optional(z.array(z.object({ key: z.string(), time: z.nullable(z.string()) }))),
  /** The node that got the files, and is promoted first. On RAFT, the one that the command was run on or through. */
  node: z.string(),
  /** RAFT only: the members that got the files, and are the new cluster. */
  members: z.optional(z.array(z.string())),
  /** `placed`: the files are in place, and the resource is disabled. */
  outcome: z.enum(['restored', 'placed', 'dry-run']),
  /** Where that node's own files were set aside. */
  kept: z.array(z.string()),
  warnings: z.array(Problem),
});
export type Restoration = z.infer<typeof Restoration>;

export const RowDifference = z.object({
  uuid: z.string(),
  change: z.enum(['onlyInA', 'onlyInB', 'changed']),
  /** The columns that a person knows it by, as A has them if it has the row. */
  name: z.record(z.string(), z.string()),
  /** Those that differ in a changed row. */
  columns: z.array(z.string()),
});
export type RowDifference = z.infer<typeof RowDifference>;

export const TableDifference = z.object({
  table: z.string(),
  onlyInA: z.int(),
  onlyInB: z.int(),
  changed: z.int(),
  /** At most `--limit` of each of the three. */
  rows: z.array(RowDifference),
});
export type TableDifference = z.infer<typeof TableDifference>;

/** `baton snapshot diff --json`. Only the tables that differ are listed. */
export const SnapshotDiff = z.object({
  a: z.string(),
  b: z.string(),
  identical: z.boolean(),
  databases: z.array(z.object({ key: z.string(), name: z.string(), tables: z.array(TableDifference) })),
  warnings: z.array(Problem),
});
export type SnapshotDiff = z.infer<typeof SnapshotDiff>;

/** What any of these prints with `--json` in place of its result. `refused` means that nothing was changed. */
export const SnapshotFailure = z.extend(Problem, { outcome: z.enum(['refused', 'failed']) });
export type SnapshotFailure = z.infer<typeof SnapshotFailure>;

/** The constraint that keeps every member stopped during a restore. It lapses unless it is renewed. */
export const restoreBanId = (resource: string): string => `baton-restore-${resource}`;
