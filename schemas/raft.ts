import * as z from 'zod/mini';
import type { SchemaId } from './member-report';
import { readRecord, valueOf } from './record';

// A RAFT cluster as its servers show it. Each database is a cluster of its own, with its own leader.

/** What stands where a Pacemaker cluster has its resource's id. */
export const RAFT_RESOURCE = 'ovn-raft';

/** Begins each key that Baton keeps in the Northbound's global row. */
export const RECORD_PREFIX = 'baton:';

export const AWAITED_KEY = 'awaited';

/** The members that are yet to join, as after a salvage that missed them, with their addresses by database key. */
export const Awaited = z.record(z.string(), z.record(z.string(), z.string()));
export type Awaited = z.infer<typeof Awaited>;

export const readAwaited = (records: Record<string, string> | undefined): Awaited =>
  valueOf(readRecord(Awaited, records?.[AWAITED_KEY])) ?? {};

/** A cluster that Baton founds begins its log at the time in milliseconds, which no other's index comes near. */
export const isRefounded = (index: number): boolean => index > 1e12;

/** Where a node has one database. */
export interface ServerPaths {
  file: string;
  socket: string;
  controlSocket: string;
  pidfile: string;
  /** The installed one. */
  schemaFile: string;
}

/** An entry of a server's list of the cluster's servers. */
export interface Peer {
  /** The first four digits of its server id, which is all that ovsdb-server shows. */
  id: string;
  /** Such as `ssl:192.0.2.1:6643`. */
  address: string;
  /** Whether there is a connection to it. A server counts as connected to itself. */
  connected: boolean;
  /** How many milliseconds ago its last message came. Older servers do not say. */
  silence?: number;
  /** A leader's word for how much of the log it holds. */
  matchIndex?: number;
}

/** What `cluster/status` says. */
export interface ClusterStatus {
  /** Absent until a joining server has been answered. */
  cid?: string;
  sid: string;
  address: string;
  /** `disconnected` after an election that failed. */
  membership: 'member' | 'joining' | 'leaving' | 'left' | 'failed' | 'disconnected';
  role: 'leader' | 'follower' | 'candidate';
  term: number;
  /** As in `Peer.id`. */
  leader?: string;
  /** Milliseconds, as is `nextElectionTimer`, which is a change that is not committed yet. */
  electionTimer: number;
  nextElectionTimer?: number;
  /** The indexes of the last entry that it holds, knows to be committed, and has applied. */
  lastIndex: number;
  commitIndex: number;
  appliedIndex: number;
  peers: Peer[];
  /** How many have connected without a word that it takes, as the servers of another cluster do. */
  strangers?: number;
  /** Whom a joining server asks. */
  remotes: string[];
}

/** One node's server of one database. */
export interface RaftServer {
  /** `busy` if it runs but has not answered, as while it loads its file or converts. */
  state: 'running' | 'busy' | 'stopped';
  paths: ServerPaths;
  /** `unknown` if the file cannot be read. */
  storage: 'clustered' | 'standalone' | 'missing' | 'unknown';
  bytes?: number;
  /** From the server, or else from its file. */
  cid?: string;
  sid?: string;
  address?: string;
  /** Absent unless it is running, on a clustered database. */
  status?: ClusterStatus;
  /** It is in touch with a majority, by its own word. */
  connected: boolean;
  /** Both are hashed without `ephemeral`, which a cluster drops. */
  live?: SchemaId;
  installed?: SchemaId;
  /** The version of Open vSwitch that runs. */
  version?: string;
  /** Its command line. Empty where the process cannot be seen. */
  words: string[];
  /** It could not apply an entry of its log, and refuses every write, though it votes as before. */
  isInconsistent?: boolean;
  /** Its program has been replaced on disk since it started. */
  outdated: boolean;
  /** What the settings of the distribution's units would have ovn-ctl do without a file. Absent if they name no cluster. */
  withoutFile?: 'join' | 'found';
  /** The unit that those settings are for. */
  unit?: string;
  /** It is a voter of the leader's cluster, and has applied all that the leader had committed before. */
  inSync: boolean;
}

export interface Voter extends Pick<Peer, 'id' | 'address'> {
  node: string;
  /** The leader hears from it. */
  heard: boolean;
  /** Another server has its address now, so it will never vote again. */
  stale: boolean;
}

export interface RaftDatabase {
  key: string;
  name: string;
  /** Where the members disagree, that of the cluster with the most voters. */
  cid?: string;
  /** The member that leads. It may be busy, or have lost its majority and not know yet. */
  leader?: string;
  /** A member that the others still follow, though they hear nothing from it. */
  goneLeader?: string;
  /** There is a leader that answers, and a majority of the voters is in touch with it. */
  hasMajority: boolean;
  /** These four are the leader's, or else those of the member that is furthest. */
  term?: number;
  index?: number;
  electionTimer?: number;
  live?: SchemaId;
  /** Stale ones included, since they count towards the majority that is needed. */
  voters: Voter[];
}

export interface RaftCluster {
  databases: RaftDatabase[];
  /** The member that Baton runs on, or was told to go through. */
  own: string;
  /** Baton's records, by their keys without the prefix. Absent if no Northbound server has answered. */
  records?: Record<string, string>;
}

/** A node's part in a RAFT cluster. */
export interface RaftMember {
  /** The host in its RAFT address. An IPv6 one has no brackets. */
  address: string;
  /** By database key. Empty if the node could not be asked. */
  servers: Record<string, RaftServer>;
  /** Why the node could not be asked. Its servers may be running all the same. */
  unreached?: string;
  /** An update's hold on conversion stands there. */
  holdsConversion?: boolean;
}

/** The host in an address such as `tcp:[2001:db8::1]:6643`. */
export const hostOf = (address: string): string =>
  address
    .replace(/^\w+:/, '')
    .replace(/:\d+$/, '')
    .replace(/^\[|\]$/g, '');

export const majorityOf = (voters: number): number => Math.floor(voters / 2) + 1;
