import * as z from 'zod/mini';
import { PositionRecord } from './position';

/** By the port on the VIP, the other ends of its connections, each as `address:port`. */
export const ClientList = z.record(
  z.string().check(z.regex(/^\d+$/)),
  z.array(z.string().check(z.regex(/^[\da-f.:]{1,51}$/))),
);
export type ClientList = z.infer<typeof ClientList>;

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
  /** Of all the databases, in the first one's note. */
  clients: z.catch(z.optional(ClientList), undefined),
});
export type MasterNote = z.infer<typeof MasterNote>;
