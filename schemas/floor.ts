import * as z from 'zod/mini';
import { Position } from './position';

/** The lowest positions that may be promoted. A record, named by `floorKey`. */
export const Floor = z.object({
  format: z.literal(1),
  /** The highest term that any promotion has taken, whether or not it reached the data, or may take unrecorded. */
  term: z.int(),
  /** The master has reserved `term` ahead, for the first of these backups that is promoted. */
  spare: z.optional(z.array(z.string())),
  /** By database key. Empty until the first promotion has written its positions. */
  positions: z.record(z.string(), Position),
  /** The nodes known to hold all of `positions`. */
  holders: z.array(z.string()),
  /** When the master that raised it was demoted: milliseconds since 1970. The next promotion takes it away. */
  demoted: z.optional(z.int()),
  /**
   * An operator's word that `node` is to be promoted, whatever that loses. It holds only while the member
   * runs with just these positions (a copy that has none is left out), and goes when the floor next rises.
   */
  salvage: z.optional(
    z.object({ node: z.string(), by: z.string(), positions: z.record(z.string(), Position) }),
  ),
});
export type Floor = z.infer<typeof Floor>;
