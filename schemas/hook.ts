import * as z from 'zod/mini';

/** `baton hook … --json`. Every field is always there; null means unknown or none. */
export const HookResult = z.object({
  resource: z.nullable(z.string()),
  node: z.nullable(z.string()),
  hook: z.enum(['before-update', 'after-update']),
  outcome: z.enum(['ready', 'already-updated', 'updated', 'nothing-to-do', 'refused', 'failed']),
  /** Whether this call changed the cluster, or with --dry-run would. */
  changed: z.boolean(),
  code: z.string(),
  why: z.string(),
  master: z.nullable(z.string()),
  /** Whether no update is left unfinished. */
  finished: z.boolean(),
  /** The nodes that the update under way has not finished. */
  left: z.array(z.string()),
  /** What this node has installed that it had not before, in words. */
  changes: z.array(z.string()),
  /** The command that `baton status` recommends. */
  remedy: z.nullable(z.string()),
});
export type HookResult = z.infer<typeof HookResult>;
