import * as z from 'zod/mini';
import { ChassisCounts } from './chassis';
import { ClaimKind, ClaimState } from './claims';
import { PhaseCounts } from './location';
import { LostWrites } from './lost-writes';
import { Problem, SchemaId, Sync } from './member-report';
import { BackendName, Role } from './observed';
import { Position } from './position';
import { UpdateStatus } from './update-status';

// `baton status --json`. Every field is always there; null means unknown or none.

const Text = z.nullable(z.string());
const Versions = z.object({ ovs: Text, northd: Text, baton: Text, image: Text });

const Count = z.nullable(z.int());

/** One member's server of one RAFT database. */
export const ServerStatus = z.object({
  /** `busy` if it runs and does not answer. */
  role: z.enum(['leader', 'follower', 'candidate', 'joining', 'left', 'busy', 'stopped']),
  clusterId: Text,
  serverId: Text,
  term: Count,
  /** The last entry that it has applied. */
  index: Count,
  inSync: z.boolean(),
});
export type ServerStatus = z.infer<typeof ServerStatus>;

/** One RAFT database. */
export const DatabaseStatus = z.object({
  name: z.string(),
  clusterId: Text,
  leader: Text,
  /** There is a leader that answers, and a majority of the voters is in touch with it. */
  majority: z.boolean(),
  term: Count,
  index: Count,
  electionTimerMilliseconds: Count,
  live: z.nullable(SchemaId),
  voters: z.array(z.object({ id: z.string(), address: z.string(), node: z.string(), stale: z.boolean() })),
});
export type DatabaseStatus = z.infer<typeof DatabaseStatus>;

export const MemberStatus = z.object({
  node: z.string(),
  role: Role,
  /** Null unless the member is a backup, a leader or a follower. */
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
  /** By database key. Empty under Pacemaker, and where the node could not be asked. */
  servers: z._default(z.record(z.string(), ServerStatus), {}),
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
  backend: z._default(BackendName, 'pacemaker'),
  resource: z.string(),
  /** On RAFT, the member that this ran on or went through. */
  node: z._default(Text, null),
  agent: z.enum(['baton', 'stock']),
  /** On RAFT, `no-master` means that a database has no leader with a majority, and `master` is null. */
  health: z.enum(['healthy', 'degraded', 'no-master']),
  converged: z.boolean(),
  quorum: z.boolean(),
  master: Text,
  vip: z.nullable(z.object({ id: z.string(), address: z.string(), node: Text })),
  members: z.array(MemberStatus),
  /** By database key. Empty under Pacemaker. */
  databases: z._default(z.record(z.string(), DatabaseStatus), {}),
  /** Best first. */
  claims: z.array(ClaimStatus),
  /** The update under way, or else the last one. */
  update: z.nullable(UpdateStatus),
  /** The order in which Baton would update the members. */
  updateOrder: z.array(z.string()),
  /** How many snapshot locations are in each phase. */
  locations: z.nullable(PhaseCounts),
  /** Null unless the Southbound was read. */
  chassis: z._default(z.nullable(ChassisCounts), null),
  /** Each one makes the cluster degraded. */
  problems: z.array(Finding),
  /** Worth knowing, but nothing is wrong. */
  notes: z.array(Finding),
});
export type Status = z.infer<typeof Status>;
