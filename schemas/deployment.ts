import * as z from 'zod/mini';

// With --dry-run, both say what the real run would.

/** `baton install-agents --json`. */
export const AgentsResult = z.object({
  changed: z.boolean(),
  agents: z.array(z.object({ agent: z.string(), file: z.string(), changed: z.boolean() })),
});
export type AgentsResult = z.infer<typeof AgentsResult>;

/** `baton setup --json`. `added` holds ids of the CIB. */
export const SetupResult = z.object({
  resource: z.string(),
  changed: z.boolean(),
  added: z.array(z.string()),
});
export type SetupResult = z.infer<typeof SetupResult>;
