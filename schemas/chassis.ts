import * as z from 'zod/mini';

// `baton chassis --json`. Every field is always there; null means unknown or none.

const Text = z.nullable(z.string());

/**
 * - caught-up: it has answered the last request
 * - behind: it has not, and may yet
 * - frozen: it has had the time, and does not follow
 * - gone: frozen, and not connected to the Southbound either
 * - unknown: nothing was ever asked, or it is no ovn-controller that reports
 */
export const ChassisState = z.enum(['caught-up', 'behind', 'frozen', 'gone', 'unknown']);
export type ChassisState = z.infer<typeof ChassisState>;

/** How many chassis are in each state. */
export const ChassisCounts = z.record(ChassisState, z.int());
export type ChassisCounts = z.infer<typeof ChassisCounts>;

export const ChassisStatus = z.object({
  /** The chassis has written this and `hostname` itself: treat both as untrusted text. */
  name: z.string(),
  hostname: Text,
  /** The oldest release that its ovn-controller can be, such as 22.09. */
  atLeast: Text,
  /** The oldest release that it is known not to have reached. */
  olderThan: Text,
  caughtUp: z.nullable(z.boolean()),
  state: ChassisState,
  /** The last request that it has answered. */
  nbCfg: z.nullable(z.int()),
  /** When it did so, by its own clock: ISO 8601, in UTC. */
  reported: Text,
  /** It belongs to another availability zone. */
  remote: z.boolean(),
});
export type ChassisStatus = z.infer<typeof ChassisStatus>;

export const ChassisList = z.object({
  /** northd's internal version, which a pinned chassis must match. */
  northd: Text,
  /** The last request, as the Southbound has it. */
  nbCfg: z.int(),
  /** Whether this command made that request. */
  asked: z.boolean(),
  chassis: z.array(ChassisStatus),
  /** The names that were given, and that no chassis has. */
  missing: z.array(z.string()),
});
export type ChassisList = z.infer<typeof ChassisList>;

/** When OVN's ovn-controllers are to be updated, beside the central nodes. */
export const ControllerOrder = z.enum(['first', 'last']);
export type ControllerOrder = z.infer<typeof ControllerOrder>;

export const LARGEST_BATCH = 100;

/** One machine, with the names of its chassis. */
export const ChassisHost = z.object({ hostname: z.string(), chassis: z.array(z.string()) });
export type ChassisHost = z.infer<typeof ChassisHost>;

export const ChassisPlan = z.object({
  order: ControllerOrder,
  /** The release that the central nodes come from, such as 23.03. */
  from: Text,
  /** The newest release that one of them has installed. */
  to: Text,
  /** The first is the canary. */
  batches: z.array(z.array(ChassisHost)),
});
export type ChassisPlan = z.infer<typeof ChassisPlan>;

/** How far an update has come with the chassis. Its size does not depend on how many there are. */
export const ChassisProgress = z.object({
  order: ControllerOrder,
  /** The central nodes' old and new releases, each as its year and month. */
  from: z.optional(z.int()),
  to: z.optional(z.int()),
  /** Some chassis may have a pin, or lack one, by Baton's doing. Each keeps its own setting beside it. */
  changedPins: z.optional(z.boolean()),
  allPinned: z.optional(z.boolean()),
  /** The host that was updated first. */
  canary: z.optional(z.string()),
  /** The other hosts that are done, as `packHosts` gives them. */
  done: z.optional(z.string()),
  /** The one that is begun. A restart may take a chassis's row away, and its host name with it. */
  batch: z.optional(z.array(z.extend(ChassisHost, { done: z.optional(z.boolean()) }))),
  allUpdated: z.optional(z.boolean()),
});
export type ChassisProgress = z.infer<typeof ChassisProgress>;
