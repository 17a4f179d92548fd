import * as z from 'zod/mini';
import { PositionRecord } from './position';

/**
 * What a master keeps in each server's helper database from promote until demote. Peers tell the master
 * by it, without the CIB's delay. It dies with the server, so a restarted one never claims to be master.
 */
export const MasterNote = z.object({
  format: z.literal(1),
  /** The last position written, in case a client erases it from the data. */
  record: PositionRecord,
  /** The backups that may hold the current step. */
  followers: z.array(z.string()),
  /** The version of the companion process, such as ovn-northd, that promote started. */
  companion: z.optional(z.string()),
  conversionFailure: z.optional(z.string()),
  /** When promote wrote it, in milliseconds since 1970. */
  since: z.optional(z.number()),
});
export type MasterNote = z.infer<typeof MasterNote>;
