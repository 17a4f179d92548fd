import * as z from 'zod/mini';

/** One line of `baton update --json`, and of events.jsonl. Each `event` adds fields of its own: see docs/reference/update.md. */
export const UpdateEvent = z.looseObject({
  /** ISO 8601, in UTC. */
  time: z.string(),
  /** Milliseconds since the command began. */
  elapsed: z.int(),
  event: z.string(),
  message: z.string(),
});
