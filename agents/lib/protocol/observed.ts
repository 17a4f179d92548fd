import type { Ahead, Attempt } from '../../../schemas/ahead';
import type { Copy } from '../../../schemas/copy';
import type { Floor } from '../../../schemas/floor';
import type { LastSeen, PeerListener } from '../../../schemas/installation';
import type { Lagging } from '../../../schemas/lagging';
import type { Fork, Suspect } from '../../../schemas/lost-writes';
import type { MasterNote } from '../../../schemas/master-note';
import type { MemberReport, Problem, SchemaId, Versions } from '../../../schemas/member-report';
import type { SchemaConsent } from '../../../schemas/schema-consent';

export type Listener = 'local' | 'peer' | 'clients';

/** `tight` has no room for a second copy of the databases. */
export type Disk = 'ample' | 'tight' | 'full';

/** One database of this member, whose server is running. */
export interface Database {
  key: string;
  live: SchemaId;
  installed?: SchemaId;
  copy: Copy;
  /** The file that was replaced, until the new copy is whole. */
  previous?: Copy;
  /** The copy was loaded from the file, and has followed no one since. A crash may have cut its tail. */
  fromDisk: boolean;
  /** The file was deleted or overwritten under the server, which alone holds the data now. */
  fileLost: boolean;
  /** The copy that it holds is the part of a damaged file that comes before the damage. */
  damaged?: boolean;
  writable: boolean;
  /** The node that the server points at; empty if Baton did not point it there. Absent when parked. */
  source?: string;
  /** It follows that node through the proxy, on a newer schema. */
  proxied?: boolean;
  open: Record<Listener, boolean>;
  /** Whether the Connection row for clients is as the parameters ask. Only a master looks. */
  connectionCurrent?: boolean;
  peerPort: number;
  note?: MasterNote;
  forks?: Fork[];
  suspects?: Suspect[];
  /** What only the operator can mend. */
  problems?: Problem[];
}

/** What a member sees of itself, without the cluster. */
export interface Local {
  /** Those whose server is running. */
  databases: Database[];
  /** The keys of the others. */
  down: string[];
  /** Absent if no companion process, such as ovn-northd, is managed. */
  companion?: { name: string; running: boolean };
  disk: Disk;
  /** The size of the databases' files together. */
  bytes: number;
  /** A conversion was begun and never finished, so the previous files are the true ones. */
  converting: boolean;
  /** Its last try at converting ahead. */
  attempt?: Attempt;
  /** A master that may be cut off has closed its listeners. */
  shutOut?: boolean;
  address?: string;
  installed: Versions;
  running: Versions;
}

export interface RemoteDatabase {
  live: SchemaId;
  copy: Copy;
}

/** `busy` took the connection but did not answer in time, as a server does while it gives a large copy. */
export type Answer =
  | { kind: 'answered'; isMaster: boolean; followers?: string[]; databases: Record<string, RemoteDatabase> }
  | { kind: 'busy' }
  /** `serving` names the databases that did answer, as the master's. `silent` is set if no refusal came either. */
  | { kind: 'unreachable'; why: string; serving?: string[]; silent?: boolean };

export interface Peer {
  node: string;
  /** Whether the resource may run there at all. */
  eligible: boolean;
  /** Absent while the node is offline. It may lag behind the answer. */
  report?: MemberReport;
  score?: string;
  /** Whether its node is in Corosync's ring. */
  votes?: boolean;
  /**
   * For a node that has had a member and has no report: where that listened, whether Pacemaker would have left it
   * running, and whether as the master.
   */
  last?: { listener?: PeerListener; unmanaged: boolean; mayServe?: boolean };
  /** Absent if it was not asked. */
  answer?: Answer;
}

export interface Observed extends Local {
  node: string;
  /** Run by hand, outside any cluster. */
  alone: boolean;
  upgrade: 'on-promote' | 'manual';
  chainAboveBytes: number;
  /** How many members there can be, if fewer than the eligible nodes. */
  cloneMax?: number;
  /** An operator has asked for a fresh copy. */
  reseed: boolean;
  floor?: Floor;
  /** `unwritten` if a failed demote has raised it, and the record has not followed. An unreadable or rewound one is unknown. */
  floorRecord?: 'unreadable' | 'unwritten' | 'rewound';
  /** By the source that says so. */
  lagging?: Record<string, Lagging>;
  consent?: SchemaConsent;
  /** Absent once it has lapsed. */
  ahead?: Ahead;
  /** The node that OVN's own agent promoted last. */
  stockMaster?: string;
  /** There is no quorum, and Pacemaker lets the members run on. */
  inquorate?: boolean;
  /** How many of this member's promotes have failed, if the last did so lately. */
  failedPromotes?: number;
  /** The claims ask this member to write to the CIB. */
  hasClaimWork?: boolean;
  /** The claims are moving the master, or are about to. */
  isMoving?: boolean;
  /** The ids of the constraints to delete before this member is promoted. */
  failedHandOver?: string[];
  peers: Peer[];
  /** This member's own attributes, as the CIB has them. */
  published: { report?: MemberReport; score?: string; shownDegraded?: boolean; lastSeen?: LastSeen };
}

/** What Pacemaker says of the nodes. */
export interface Departures {
  /** Those that are away without having left in good order. */
  lost: string[];
  /** Only those that succeeded. `asker` is absent where Pacemaker itself asked. */
  fencings: { node: string; action: string; time: number; asker?: string }[];
}
