import type { Stats } from 'node:fs';
import type { Floor } from '../../../schemas/floor';
import type { HistoryEvent } from '../../../schemas/history';
import type { LastSeen } from '../../../schemas/installation';
import type { Lagging } from '../../../schemas/lagging';
import type { Fork, Verdict } from '../../../schemas/lost-writes';
import type { ClientList, MasterNote } from '../../../schemas/master-note';
import type { MemberReport, Problem, SchemaId, Versions } from '../../../schemas/member-report';
import type { Position, PositionRecord } from '../../../schemas/position';
import type { Cib } from '../../lib/cib/cib';
import type { CibView, Steering } from '../../lib/cib/cib-view';
import type { Control } from '../../lib/ovsdb/control';
import type { FileState } from '../../lib/ovsdb/database-file';
import type { Identity } from '../../lib/ovsdb/helper-database';
import type { NetworkEndpoint } from '../../lib/ovsdb/json-rpc';
import type * as wipes from '../../lib/ovsdb/wipes';
import type { Ruling } from '../../lib/protocol/arbiter';
import type { Disk, Departures, RemoteDatabase } from '../../lib/protocol/observed';
import type { Records } from '../../lib/protocol/rewind';
import type { CompanionSpec, DatabaseSpec, MemberSpec } from '../../lib/protocol/spec';
import type { Deadline } from '../../lib/system/deadline';
import type { Connection } from '../../lib/system/sockets';
import type { ActionContext } from '../../ocf/agent';
import type { Request } from '../../ocf/watcher';
import type { Caller } from '../../ocf/run-in-watcher';
import type { Service } from '../../ocf/serve-requests';
import type { Evidence } from '../rules/forks';

// All that the actions can see of the world, or do to it. A port decides nothing: the order of the steps, and what
// follows a failure, lie above it. This folder has the real ones, and test/simulator has them in memory.

export interface MemberPorts {
  readonly clock: Clock;
  readonly files: Files;
  readonly storage: Storage;
  readonly installed: Installed;
  readonly processes: Processes;
  readonly servers: Servers;
  readonly network: Network;
  readonly proxies: Proxies;
  readonly store: Store;
  readonly randomHex: (bytes: number) => string;
}

/** What the real ports are made from. */
export type Setting = ActionContext & { spec: MemberSpec; store: Pick<Store, 'node'> };

export interface Clock {
  /** Milliseconds since 1970. It may be set back. */
  now(): number;
  /** Milliseconds that only grow. */
  uptime(): number;
  after(milliseconds: number): Deadline;
  /** Rejects once `signal` is aborted. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
}

export type FileStatus = Pick<Stats, 'ino' | 'size' | 'mtime' | 'mtimeMs' | 'ctimeMs'>;

/** What has not been flushed may be lost in a power cut. */
export interface Files {
  /** Undefined only if there is no such file. */
  read(file: string): string | undefined;
  exists(file: string): boolean;
  stat(file: string): FileStatus;
  statIfThere(file: string): FileStatus | undefined;
  /** Changes whenever the file is written or replaced. */
  stamp(file: string): string | undefined;
  list(folder: string): string[];
  /** With its parents, for root alone. */
  makeFolder(folder: string): void;
  write(file: string, text: string): void;
  append(file: string, text: string): void;
  /** In one step, though other processes do the same. */
  replace(file: string, text: string): void;
  rename(from: string, to: string): void;
  link(from: string, to: string): void;
  copy(from: string, to: string): void;
  truncate(file: string, bytes: number): void;
  /** If it is there. */
  remove(file: string): void;
  flush(fileOrFolder: string): void;
  /** After a power cut, the file that these two write is its old self or the whole new one. */
  writeDurably(file: string, text: string, mode?: number): void;
  moveDurably(from: string, to: string): void;
}

export type HeldFile = Pick<wipes.HeldFile, 'isReplaced' | 'onWipes' | 'copyBefore' | 'close'>;

/** What is inside database files, and the room for them. `memory` is the most that a tool may take, in bytes. */
export interface Storage {
  inspect(database: DatabaseSpec): FileState;
  /** How much of a file can be read, if good records follow a bad one. */
  findDamage(file: string): number | undefined;
  hold(database: DatabaseSpec): HeldFile;
  /** With no rows. */
  create(file: string, schema: unknown): void;
  compact(from: string, to: string, memory: number, deadline: Deadline): Promise<void>;
  /** To the installed schema. */
  convert(
    from: string,
    database: DatabaseSpec,
    to: string,
    memory: number,
    deadline: Deadline,
  ): Promise<void>;
  measureSpareMemory(): number;
  measureFiles(spec: MemberSpec): number;
  observeDisk(spec: MemberSpec): Disk;
  /** Where the term of `record` began, in the file of its master. */
  readFork(database: DatabaseSpec, record: PositionRecord, signal: AbortSignal): Promise<Fork>;
  /** What a set-aside file holds that the cluster lacks. */
  findLostWrites(
    file: string,
    database: DatabaseSpec,
    evidence: Evidence,
    signal: AbortSignal,
  ): Promise<Verdict>;
}

/** The node's packages, which may be replaced under a running member. */
export interface Installed {
  /** Throws if it is missing or damaged. */
  readSchema(database: DatabaseSpec): unknown;
  identifySchema(database: DatabaseSpec): SchemaId | undefined;
  readVersions(deadline: Deadline): Promise<Versions>;
}

/** The resource's own processes. A daemon's `name` is its database's key, or the companion's. */
export interface Processes {
  /** Held by whatever observes the member in order to change it. It goes with this process, or the function given. */
  takeLock(deadline: Deadline): Promise<() => void>;
  find(name: string, pidfile: string): number | undefined;
  /** All but this one, or those of one daemon. */
  list(name?: string): number[];
  isDaemon(pid: number, name: string): boolean;
  /** Processor time used so far. */
  ticksOf(pid: number): number;
  /** Returns once all are gone. */
  end(pids: number[], deadline: Deadline, graceMilliseconds?: number): Promise<void>;
  startCompanion(name: string, companion: CompanionSpec, deadline: Deadline): Promise<void>;
  /** Connects to a daemon's control socket, and stays connected until the daemon ends. */
  holdSocket(path: string, onClose: (wasOpen: boolean) => void, onOpen: () => void): void;
  /** Deletes the copies of the keys that the servers were given. */
  dropKeys(): void;
  /** Starts a watcher unless one answers. */
  callWatcher(request: 'wake' | 'ping', deadline: Deadline): Promise<void>;
  killWatcher(deadline: Deadline): Promise<void>;
  /** Makes this process the watcher. */
  serveRequests(handle: (request: Request, caller: Caller) => Promise<void>): Promise<Service>;
  /** If the action fails, overruns or loses its caller, this process ends. `act` gives false if it has not begun. */
  runInWatcher(
    action: string,
    caller: Caller,
    act: (context: ActionContext, succeed: () => Promise<void>) => Promise<boolean>,
  ): Promise<void>;
}

export type ServerControl = Pick<
  Control,
  'version' | 'syncStatus' | 'remotes' | 'setRemotes' | 'follow' | 'makeWritable' | 'compact'
>;

/** This member's ovsdb-servers. */
export interface Servers {
  /** Starts parked, listening on local sockets only. */
  start(database: DatabaseSpec, deadline: Deadline): Promise<void>;
  /** Whether it was started with other parameters. */
  isOutdated(database: DatabaseSpec): boolean;
  /** Takes up renewed key files, and says what is wrong with them. */
  renewKeys(database: DatabaseSpec): Problem[];
  connect(database: DatabaseSpec, deadline: Deadline): Promise<Session>;
  control<T>(socket: string, deadline: Deadline, use: (control: ServerControl) => Promise<T>): Promise<T>;
}

/**
 * A connection to one database's server, here or on a peer. A call throws a ConnectionError if that is lost, and a
 * TimeoutError if the server is slow.
 */
export interface Session {
  readonly name: string;
  readHelper(deadline: Deadline): Promise<Identity & { note?: MasterNote }>;
  readDatabase(deadline: Deadline): Promise<RemoteDatabase>;
  readSchema(deadline: Deadline): Promise<unknown>;
  isInTerm(term: Position, deadline: Deadline): Promise<boolean>;
  isLockFree(name: string, deadline: Deadline): Promise<boolean>;
  /** Commits to disk. */
  writePosition(record: PositionRecord, deadline: Deadline): Promise<void>;
  writeNote(note: MasterNote | undefined, deadline: Deadline): Promise<void>;
  /** Says whether there is a note, which now has `change`. */
  amendNote(change: Partial<MasterNote>, deadline: Deadline): Promise<boolean>;
  /** Gives the note once its text is no longer `known`, or after `waitMilliseconds`. */
  awaitNote(
    known: string | undefined,
    waitMilliseconds: number,
    deadline: Deadline,
  ): Promise<{ text: string | undefined; note?: MasterNote }>;
  /** Whether the clients' Connection row is as the parameters ask, and what Baton cannot mend there. */
  inspectConnection(deadline: Deadline): Promise<{ current: boolean; problems: Problem[] }>;
  writeConnection(deadline: Deadline): Promise<void>;
  close(): void;
}

/** The other nodes, and this node's kernel. */
export interface Network {
  /** To a peer listener. Throws a SilenceError if not even a refusal comes back in time. */
  connect(endpoint: NetworkEndpoint, database: DatabaseSpec, deadline: Deadline): Promise<Session>;
  /** Calls `onAnswer` if the host's kernel takes or refuses a connection in time. */
  probe(host: string, port: number, milliseconds: number, onAnswer: () => void): void;
  resolveName(node: string): Promise<string | undefined>;
  isOwnAddress(address: string): boolean;
  listConnections(addresses: string[], ports: number[]): Promise<Connection[]>;
  /** How many connections this node has ever taken. */
  countAccepted(): number;
  /** Sends one stray acknowledgement to each client. */
  tickle(address: string, clients: ClientList, deadline: Deadline): Promise<void>;
  /** Drops the connections that this node has closed, and whose other end has not answered. */
  dropClosing(address: string, ports: string[], deadline: Deadline): Promise<void>;
}

/** One for each database, inside the watcher. Through it a server on a newer schema follows a source on an older one. */
export interface Proxies {
  targetOf(database: DatabaseSpec): string;
  /** Throws if following might not give the rows that a conversion would. */
  check(served: unknown, schema: unknown): void;
  /** It carries one stream, and ends with it. */
  start(
    database: DatabaseSpec,
    source: NetworkEndpoint,
    schema: unknown,
    onEnd: (error?: unknown) => void,
  ): Promise<void>;
  isOpen(database: DatabaseSpec): Promise<boolean>;
}

/** What one member reads from the cluster and writes to it. Attributes reach the CIB a moment later. */
export interface Store {
  node: string;
  /** Run by hand, outside any cluster. */
  alone: boolean;
  read(deadline: Deadline): Promise<CibView>;
  /** Undefined if the cluster does not have the resource. */
  readRecords(deadline: Deadline): Promise<{ cib: Cib; records: Records } | undefined>;
  /** When Pacemaker last saved the CIB on this node, and the records in that. A container sees neither. */
  savedAt(): number | undefined;
  readSaved(): Pick<CibView, 'configured' | 'records'> | undefined;
  readDepartures(deadline: Deadline): Promise<Departures>;
  writeReport(report: MemberReport, deadline: Deadline): Promise<void>;
  writeScore(score: string, deadline: Deadline): Promise<void>;
  clearReseed(deadline: Deadline): Promise<void>;
  /** Pacemaker shows a degraded monitor for ever, and a cleanup would wipe real failures with it. */
  clearDegraded(deadline: Deadline): Promise<void>;
  deleteConstraints(ids: string[], deadline: Deadline): Promise<void>;
  /** Whether Pacemaker would act on a failure of this member. */
  isManaged(deadline: Deadline): Promise<boolean>;
  /** Has Pacemaker recover this member, as after a failed monitor. */
  reportFailure(deadline: Deadline): Promise<void>;
  /** Asks for quorum now, beside other work, for a write that follows at once. */
  expectWrite(deadline: Deadline): void;
  /** These throw without quorum. */
  requireQuorum(deadline: Deadline): Promise<void>;
  /** It waits for a message to go round Corosync's ring, which a partition holds up. */
  confirmQuorum(deadline: Deadline): Promise<void>;
  writeLastSeen(seen: LastSeen, deadline: Deadline): Promise<void>;
  addHistory(events: HistoryEvent[], deadline: Deadline): Promise<void>;
  writeFloor(floor: Floor, deadline: Deadline): Promise<void>;
  writeLagging(lagging: Lagging, deadline: Deadline): Promise<void>;
  /** These also throw, with nothing changed, if the CIB is no longer the one that was `seen`. */
  replaceRecords(seen: Cib, records: Records, deadline: Deadline): Promise<void>;
  enact(seen: Steering, ruling: Ruling, deadline: Deadline): Promise<void>;
}
