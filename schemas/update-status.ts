import * as z from 'zod/mini';
import { Installation } from './installation';
import { Problem } from './member-report';
import { NodeState, UpdateKind } from './update-record';

// `update` in `baton status --json`. Every field is always there; null means unknown or none.

export const Remedy = z.object({
  action: z.enum(['resume', 'abort', 'rollback', 'restore', 'salvage']),
  why: z.string(),
  /** Words in capitals are the operator's to fill in. */
  command: z.string(),
});
export type Remedy = z.infer<typeof Remedy>;

export const NodeProgress = z.object({
  node: z.string(),
  state: z.union([NodeState, z.literal('pending')]),
  /** What was last observed to be installed there, and when. */
  observed: z.nullable(Installation),
  /** Whether the command changed that. Null until the node is done. */
  changed: z.nullable(z.boolean()),
});
export type NodeProgress = z.infer<typeof NodeProgress>;

export const UpdateStatus = z.object({
  kind: UpdateKind,
  id: z.nullable(z.string()),
  state: z.enum(['running', 'between-hooks', 'paused', 'stopped', 'pending', 'finished']),
  by: z.string(),
  began: z.string(),
  finished: z.nullable(z.string()),
  /** The host of the process that is at work. */
  holder: z.nullable(z.string()),
  schemaMoved: z.nullable(z.boolean()),
  halted: z.nullable(Problem),
  nodes: z.array(NodeProgress),
  remedy: z.nullable(Remedy),
});
export type UpdateStatus = z.infer<typeof UpdateStatus>;
