import * as z from 'zod/mini';
import { BackendName } from './observed';
import { Finding } from './status';

// `baton doctor --json`. Every field is always there.

/** Those of a Pacemaker cluster. */
export const Check = z.enum([
  'fencing',
  'resource',
  'monitors',
  'vip',
  'pins',
  'timeouts',
  'units',
  'peer-ports',
  'selinux',
  'versions',
  'certificates',
  'disk',
]);
export type Check = z.infer<typeof Check>;

export const RaftCheck = z.enum([
  'voters',
  'timer',
  'founding',
  'schemas',
  'units',
  'northd',
  'certificates',
  'disk',
]);

export const AnyCheck = z.union([Check, RaftCheck]);
export type AnyCheck = z.infer<typeof AnyCheck>;

export const Unchecked = z.object({ check: AnyCheck, node: z.nullable(z.string()), why: z.string() });
export type Unchecked = z.infer<typeof Unchecked>;

/** What the loss of the master's node costs before a promotion can begin. It is never a finding. */
export const Failover = z.object({
  /** Corosync's timeouts, as they are in use. */
  tokenMilliseconds: z.nullable(z.int()),
  consensusMilliseconds: z.nullable(z.int()),
  /** The time to notice a dead node, which is their sum. On RAFT it is the longest election timer, and all else is empty. */
  detectionMilliseconds: z.nullable(z.int()),
  /** The waits that are configured, without the time that a fence agent works. */
  fencingDelays: z.array(
    z.object({
      /** A fence device, or a cluster property. */
      source: z.string(),
      leastMilliseconds: z.nullable(z.int()),
      mostMilliseconds: z.nullable(z.int()),
    }),
  ),
  /** From when a member saw a node lost until it was fenced, with the delays. Oldest first. */
  pastFencingMilliseconds: z.array(z.int()),
});
export type Failover = z.infer<typeof Failover>;

export const Diagnosis = z.object({
  backend: z._default(BackendName, 'pacemaker'),
  resource: z.string(),
  agent: z.enum(['baton', 'stock']),
  /** In the order in which to mend them. */
  findings: z.array(z.extend(Finding, { check: AnyCheck })),
  /** What could not be checked, or only in part. */
  unchecked: z.array(Unchecked),
  /** The checks that were made in full and found nothing. */
  passed: z.array(AnyCheck),
  failover: Failover,
});
export type Diagnosis = z.infer<typeof Diagnosis>;
