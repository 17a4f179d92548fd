import * as z from 'zod/mini';
import { HandOver, PauseEstimate } from './pause';
import { ClaimStatus } from './status';

/** `baton switchover --json`. Every field is always there; null means none. */
export const SwitchoverReport = z.object({
  resource: z.string(),
  /** `waiting`: the hold is filed, and a better claim overrules it. */
  outcome: z.enum(['done', 'waiting', 'refused', 'failed']),
  code: z.string(),
  why: z.string(),
  /** The master when the command began, and when it ended. */
  before: z.nullable(z.string()),
  master: z.nullable(z.string()),
  claims: z.array(ClaimStatus),
  /** What was expected, if a move was announced. */
  pause: z._default(z.nullable(PauseEstimate), null),
  /** What was measured. Empty if the master did not move, or the history does not tell. */
  handOvers: z._default(z.array(HandOver), []),
});
export type SwitchoverReport = z.infer<typeof SwitchoverReport>;
