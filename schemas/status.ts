import * as z from 'zod/mini';
import { ClaimKind, ClaimState } from './claims';
import { PhaseCounts } from './location';
import { LostWrites } from './lost-writes';
import { Problem, SchemaId, Sync } from './member-report';
import { Role } from './observed';
import { Position } from './position';
import { UpdateStatus } from './update-status';

// `baton status --json`. Every field is always there; null means unknown or none.

const Text = z.nullable(z.string());
const Versions = z.object({ ovs: Text, northd: Text, baton: Text, image: Text });

export const MemberStatus = z.object({
  node: z.string(),
  role: Role,
  /** Null unless the member is a backup. */
  sync: z.nullable(z.union([Sync, z.literal('unknown')])),
  source: Text,
  /** By database key. Empty without a report. */
  databases: z.record(
    z.string(),
    z.object({ live: z.nullable(SchemaId), installed: z.nullable(SchemaId), position: z.nullable(Position) }),
  ),
  installed: Versions,
  running: Versions,
  unfit: z.nullable(Problem),
  /** An older Baton gives none. */
  lostWrites: z._default(z.array(LostWrites), []),
});
export type MemberStatus = z.infer<typeof MemberStatus>;

export const Finding = z.object({
  code: z.string(),
  node: Text,
  why: z.string(),
  /** A shell command. Words in capitals are the operator's to fill in. */
  mend: Text,
});
export type Finding = z.infer<typeof Finding>;

export const ClaimStatus = z.object({
  name: z.string(),
  kind: ClaimKind,
  to: Text,
  from: Text,
  by: z.string(),
  /** Milliseconds since 1970, as is `expires`. */
  since: z.int(),
  expires: z.nullable(z.int()),
  satisfied: z.boolean(),
  state: ClaimState,
  code: z.string(),
  why: z.string(),
});
export type ClaimStatus = z.infer<typeof ClaimStatus>;

export const Status = z.object({
  resource: z.string(),
  agent: z.enum(['baton', 'stock']),
  health: z.enum(['healthy', 'degraded', 'no-master']),
  converged: z.boolean(),
  quorum: z.boolean(),
  master: Text,
  vip: z.nullable(z.object({ id: z.string(), address: z.string(), node: Text })),
  members: z.array(MemberStatus),
  /** Best first. */
  claims: z.array(ClaimStatus),
  /** The update under way, or else the last one. */
  update: z.nullable(UpdateStatus),
  /** The order in which Baton would update the members. */
  updateOrder: z.array(z.string()),
  /** How many snapshot locations are in each phase. */
  locations: z.nullable(PhaseCounts),
  /** Each one makes the cluster degraded. */
  problems: z.array(Finding),
  /** Worth knowing, but nothing is wrong. */
  notes: z.array(Finding),
});
export type Status = z.infer<typeof Status>;
