import * as z from 'zod/mini';
import type { Claim } from './claims';
import type { Floor } from './floor';
import type { Installation } from './installation';
import type { MemberReport, Sync } from './member-report';
import type { MendFacts } from './mend-facts';
import type { RaftCluster, RaftMember } from './raft';
import type { ObservedUpdate } from './update-record';

// What status and the planner decide on: one resource as a single version of the CIB shows it, or a RAFT cluster.
// That has no constraints but keep-outs, and no VIP, floor, failures, placements or claims.

/** Pacemaker's INFINITY, as a score. */
export const INFINITY = 1_000_000;

export const BackendName = z.enum(['pacemaker', 'raft']);
export type BackendName = z.infer<typeof BackendName>;

/** On RAFT, a `leader` leads at least one database, and a member is `stopped` only if all of its servers are. */
export const Role = z.enum([
  'master',
  'backup',
  'active',
  'stopped',
  'failed',
  'offline',
  'leader',
  'follower',
]);
export type Role = z.infer<typeof Role>;

export interface Member {
  /** The host, also where the member runs in a bundle. */
  node: string;
  /** Pacemaker's view. Only `active` comes from the report. */
  role: Role;
  /** The action that Pacemaker is running on this member. */
  pending?: 'start' | 'stop' | 'promote' | 'demote';
  /** Backups, leaders and followers only. `in-sync` has been checked against the master, or each leader. */
  sync?: Sync | 'unknown';
  /** It may trail `role`. Absent if there is none, or it cannot be read. */
  report?: MemberReport;
  /** What the member last recorded as installed. It outlasts the report. */
  lastSeen?: Installation;
  score?: number;
  standby: boolean;
  maintenance: boolean;
  raft?: RaftMember;
}

export interface FailedAction {
  /** Tells one failure from a later one of the same action. */
  key: string;
  node: string;
  action: string;
  reason: string;
}

/** A location constraint that is not Baton's, as it bears on one node. */
export interface Placement {
  id: string;
  node: string;
  score: number;
  /** `master` if it bears only on the promoted role, or on the VIP. */
  on: 'member' | 'master';
}

/**
 * A constraint of Baton's.
 * - keep-out: stops the member on `node`
 * - hand-over-to: prefers `node` as the master, while it has a score
 * - hand-over-from: demotes the master on `node`, and does not keep it from being promoted again
 */
export interface OwnConstraint {
  id: string;
  kind: 'keep-out' | 'hand-over-from' | 'hand-over-to';
  node: string;
  /** When a hand-over's constraint lapses. Absent if it is not as Baton writes it. */
  expires?: number;
}

export interface Observed {
  backend: BackendName;
  raft?: RaftCluster;
  /** The primitive's id, or `RAFT_RESOURCE`. */
  resource: string;
  /** The clone or bundle around it. */
  parent: { kind: 'clone' | 'bundle'; id: string };
  agent: 'baton' | 'stock';
  /** On RAFT: every database has a leader with a majority. */
  quorum: boolean;
  managed: boolean;
  disabled: boolean;
  /** Those that run and those that are expected to, by node name. */
  members: Member[];
  /** The resource that holds master_ip, with the node that it is started on. */
  vip?: { id: string; address: string; node?: string };
  /** Where a host has the databases' files. Absent if the configuration does not tell. */
  dataFolders?: string[];
  /** Bundles only: where a host has its container's /var/log. */
  containerLogs?: string;
  floor?: Floor;
  failures: FailedAction[];
  placements: Placement[];
  constraints: OwnConstraint[];
  mendFacts?: MendFacts;
  /** As filed, expired ones included. */
  claims: Claim[];
  /** There is a record of claims that this version cannot read, so `claims` is empty. */
  claimsUnreadable?: boolean;
  /** What runs with the master is so sticky that no preference would move it. */
  sticky?: boolean;
  /** The update under way, or else the last one. */
  update?: ObservedUpdate;
  updateUnreadable?: true;
  /** When this was observed, in milliseconds since 1970. */
  now: number;
}

export type ObservedRaft = Observed & { raft: RaftCluster };

export const isRaft = (cluster: Observed): cluster is ObservedRaft => cluster.raft !== undefined;

/** Undefined unless Pacemaker shows exactly one. */
export function findMaster({ members }: Pick<Observed, 'members'>): Member | undefined {
  const masters = members.filter(({ role }) => role === 'master');
  return masters.length === 1 ? masters[0] : undefined;
}

export function isKeptOut({ constraints }: Observed, node: string): boolean {
  return constraints.some((constraint) => constraint.kind === 'keep-out' && constraint.node === node);
}
