import * as z from 'zod/mini';
import { Locations } from './location';
import { BackendName } from './observed';

/** The record that holds a `Migration` as JSON. It is in the CIB, which is there in both directions. */
export const migrationKey = (resource: string): string => `baton-migration-${resource}`;

/** A resource or a constraint that is out of the CIB for as long as RAFT runs the databases. */
export const Parked = z.object({ section: z.enum(['resources', 'constraints']), xml: z.string() });
export type Parked = z.infer<typeof Parked>;

const Seat = z.object({
  /** Pacemaker's name for it. */
  node: z.string(),
  /** The host in its RAFT addresses. An IPv6 one has no brackets. */
  address: z.string(),
  /** By database key. */
  files: z.record(z.string(), z.string()),
});

export const Migration = z.object({
  format: z.literal(1),
  to: BackendName,
  /**
   * - stopping: the old side stops, and its data is copied. None of its files has been touched
   * - switched: every member has the copy, and the old side never starts again
   * - returning: it turned back while stopping, so `to` is the old side, which starts again
   */
  stage: z.enum(['stopping', 'switched', 'returning', 'finished']),
  /** It grows with each run, and only the latest may act. */
  turn: z.int(),
  by: z.string(),
  /** The id and the parameters that the resource had, or is to have. */
  resource: z.string(),
  parameters: z.record(z.string(), z.string()),
  parked: z.array(Parked),
  /** `master_ip` is a load balancer's, and is left alone. */
  balanced: z.optional(z.boolean()),
  members: z.array(Seat),
  snapshot: z.optional(z.string()),
  /** The old side's snapshot locations, which the new side takes over. */
  locations: z.optional(Locations),
  /** From the switch on: the turn that staged the new files, and by database key the election timer that a cluster is to get. */
  copies: z.optional(z.object({ turn: z.int(), timers: z.record(z.string(), z.int()) })),
  /** The nodes that have been handed to `to`. */
  placed: z.array(z.string()),
});
export type Migration = z.infer<typeof Migration>;

export const MigrateResult = z.object({
  to: BackendName,
  /** False if that backend ran the databases already. */
  changed: z.boolean(),
  /** The snapshot that was taken first. */
  snapshot: z.nullable(z.string()),
  /** The plan, in words. */
  steps: z.array(z.string()),
  /** By database key: the string that clients should connect to from now on. */
  connections: z.record(z.string(), z.string()),
  /** After a migration to RAFT: the command that retires the VIP. */
  retireVip: z.nullable(z.string()),
});
export type MigrateResult = z.infer<typeof MigrateResult>;
