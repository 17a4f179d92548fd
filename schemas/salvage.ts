import * as z from 'zod/mini';
import { Problem } from './member-report';
import { Role } from './observed';
import { Position } from './position';

// `baton salvage --json`. Every field is always there; null means unknown or none.

const Text = z.nullable(z.string());

export const MemberCopy = z.object({
  node: z.string(),
  role: Role,
  /** By database key; null without a report. `unplaced` is a file from before Baton, which has no position. On RAFT a position's `history` is the cluster's id, and its `step` the last index. */
  databases: z.nullable(
    z.record(
      z.string(),
      z.object({ kind: z.enum(['placed', 'unplaced', 'empty']), position: z.nullable(Position) }),
    ),
  ),
  unfit: z.nullable(Problem),
});
export type MemberCopy = z.infer<typeof MemberCopy>;

export const Loss = z.object({
  code: z.enum(['empty', 'behind-floor', 'ahead', 'unrelated', 'unknown']),
  /** Whose copy is given up. Null where the loss is not of one copy. */
  node: Text,
  why: z.string(),
});
export type Loss = z.infer<typeof Loss>;

export const SalvageReport = z.object({
  resource: z.string(),
  outcome: z.enum(['refused', 'salvaged', 'failed']),
  code: z.string(),
  why: z.string(),
  floor: z.nullable(z.object({ positions: z.record(z.string(), Position), holders: z.array(z.string()) })),
  copies: z.array(MemberCopy),
  /** Each `mend` is the command that brings its node back. */
  awaited: z.array(z.object({ node: z.string(), mend: z.string() })),
  best: Text,
  chosen: Text,
  /** RAFT only: by the key of each database that is founded anew, whose copy is used. `chosen` is the first. */
  sources: z.record(z.string(), z.string()),
  /** What promoting `chosen` gives up. */
  losses: z.array(Loss),
});
export type SalvageReport = z.infer<typeof SalvageReport>;
