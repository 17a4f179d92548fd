import * as z from 'zod/mini';

/** How long a hand-over is expected to keep a client from writing. */
export const PauseEstimate = z.object({
  leastMilliseconds: z.int(),
  mostMilliseconds: z.int(),
  /** What the range rests on, and what could not be read. */
  why: z.string(),
});
export type PauseEstimate = z.infer<typeof PauseEstimate>;

/** As the members recorded it. */
export const HandOver = z.object({
  /** The member that was promoted. */
  to: z.string(),
  term: z.int(),
  /** Whether promote converted the databases, or tried to. */
  converted: z.boolean(),
  /**
   * From the start of demote until promote had done its work, by those two nodes' clocks. It leaves out starting
   * the VIP, and the clients' reconnecting and fetching their copies.
   */
  noMasterMilliseconds: z.int(),
});
export type HandOver = z.infer<typeof HandOver>;
