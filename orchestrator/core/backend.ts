import type { Operation, Result } from '../../agents/lib/ovsdb/transact';
import type { DatabaseSpec, MemberSpec } from '../../agents/lib/protocol/spec';
import type { Claim } from '../../schemas/claims';
import type { Floor } from '../../schemas/floor';
import type { HistoryEvent } from '../../schemas/history';
import type { Problem } from '../../schemas/member-report';
import type { BackendName, Member, Observed } from '../../schemas/observed';
import type { HandOver } from '../../schemas/pause';
import type { SchemaConsent } from '../../schemas/schema-consent';
import type { UpdateRecord } from '../../schemas/update-record';
import type { Site } from './decide/pause';
import { UsageError } from './exit';

/** One look at a cluster. A backend adds what it needs to guard a change, so it takes only views of its own. */
export interface View {
  cluster: Observed;
  resource: { parameters: Record<string, string>; failureTimeout?: string };
}

/** In its backend's own terms. Nothing happens until it is committed. */
export type Change = object;

export interface CommitOptions {
  /** For taking back what would do harm if it stayed. */
  evenWithoutQuorum?: boolean;
}

/** A command, as the history tells of it. */
export interface CommandEntry extends Pick<HistoryEvent, 'what' | 'why'> {
  resource: string;
  /** A node whose name only syslog may get. */
  forgotten?: string;
}

/** Where operations keep their records, so that any node can show, resume or abort them. A view has the records. */
export interface StateStore {
  /** The update's record. Undefined removes it. */
  put(seen: View, record: UpdateRecord | undefined): Change[];
  putClaims(seen: View, claims: Claim[]): Change[];
  putFloor(seen: View, floor: Floor): Change[];
  /** Refuses one that cannot be read, where a view would show none. */
  readFloor(seen: View): Floor | undefined;
  /**
   * Makes all of `changes` or none, so that no kill leaves one that the record does not tell of. Gives false, with
   * nothing changed, if the cluster is no longer as it was `seen`. Refuses without quorum.
   */
  commit(seen: View, changes: Change[]): Promise<boolean>;
  /** Observes, decides and commits, again and again until the cluster has held still for it. */
  change(resource: string, decide: (seen: View) => Change[], options?: CommitOptions): Promise<void>;
  /** Shows that the lease's holder lives. It spoils no one's commit. */
  beat(resource: string, token: string): Promise<void>;
  /** Runs `act`, which gives its result in words, and adds how it ended to the history. */
  recordOutcome<T extends string | { why: string }>(entry: CommandEntry, act: () => Promise<T>): Promise<T>;
}

export interface NodeProblem extends Problem {
  /** A command to run as root on that node. */
  mend: string[];
}

/** What on a node would disturb its member during an update. */
export interface NodeCheck {
  /** For any POSIX shell. */
  script: string;
  judge: (node: string, said: string) => NodeProblem[];
}

/** The operator's own ways to stop and start a node's servers, where no unit of the distribution's runs them. */
export interface MemberCommands {
  stopCommand?: string;
  startCommand?: string;
}

/** Where no agent converts, the update does: it keeps each node from converting, and has the leaders convert once. */
export interface Converter {
  /** False if the node's servers are started where a hold would not reach. */
  canHold(seen: View, node: string): Promise<boolean>;
  /** Both may be repeated. A hold outlasts a reboot, and the replacement of every package. */
  hold(seen: View, node: string): Promise<void>;
  release(seen: View, node: string): Promise<void>;
  /** For these two, `node` leads the database `key`. It is converted to the schema that is installed there. */
  setTimer(seen: View, node: string, key: string, milliseconds: number): Promise<void>;
  convert(seen: View, node: string, key: string): Promise<void>;
  /** Leaves the member's files in a form that older software can read. */
  prepareDowngrade(seen: View, node: string): Promise<void>;
  /** Does nothing where no northd runs. A restart resumes it too. */
  tellNorthd(seen: View, node: string, command: 'pause' | 'resume'): Promise<void>;
}

/** The rows that clients are served, and who those clients are. */
export interface DataAccess {
  /** A transaction that only selects may go to any server that is up to date. `limit` is in milliseconds. */
  transact(seen: View, database: DatabaseSpec, operations: Operation[], limit: number): Promise<Result[]>;
  /** The addresses that are connected to the database. Undefined unless all of them are known. */
  listClients(seen: View, database: DatabaseSpec): Promise<string[] | undefined>;
  /** What ovn-nbctl or ovn-sbctl needs in order to write from any node. */
  spellOptions(seen: View, database: DatabaseSpec): string[];
}

/** What an operation needs of the engine that keeps the databases available. */
export interface Backend {
  readonly name: BackendName;
  readonly store: StateStore;
  readonly data: DataAccess;
  readonly converter?: Converter;

  /** `name` is what `--resource` gave, if anything. */
  observe(name: string | undefined): Promise<View>;
  /** A look that is enough for `data.transact`. It may leave the other members out. */
  observeData(name: string | undefined): Promise<View>;
  /** The databases, files, ports and keys, as a member has them. */
  specify(seen: View): MemberSpec;
  checkNode(seen: View, commands?: MemberCommands): NodeCheck;
  /** False for a saved cluster, which may only be read. */
  isLive(): boolean;
  /** `what` is such as `an update`. */
  requireLive(what: string): void;
  /** The cluster's name for this node, or for the gateway. A refusal suggests running `command` elsewhere. */
  findOwnNode(command: string): Promise<string>;

  /** Records that the member is to be stopped. Pacemaker then stops it, and a RAFT member waits for `stopMember`. */
  takeOut(seen: View, node: string): Change[];
  bringBack(seen: View, node: string): Change[];
  /** Both may be repeated, and leave to the engine what it does by itself. A start ends once the servers are launched. */
  stopMember(seen: View, node: string, commands: MemberCommands): Promise<void>;
  startMember(seen: View, node: string, commands: MemberCommands): Promise<void>;
  /** Stops every member. Unless it is renewed, that lapses at `until`, in milliseconds since 1970. */
  takeAllOut(seen: View, until: number): Change[];
  bringAllBack(seen: View): Change[];
  areAllOut(seen: View): boolean;
  /** Lets a member whose start has failed try again. It shows only in a later view. */
  clearFailures(cluster: Observed, node: string): Promise<void>;
  /** Has the next hand-over convert the databases. Undefined withdraws the consent. */
  allowConversion(seen: View, consent: SchemaConsent | undefined): Change[];

  /** Begins to move the master. Unless it is ended, it lapses after `lifetime` milliseconds. */
  handOver(resource: string, move: { from: string; to: string; lifetime: number }): Promise<void>;
  /** Takes any move that is under way one step further. */
  continueHandOver(seen: View): Promise<void>;
  endHandOver(resource: string): Promise<void>;
  /** What a hand-over's pause is estimated from. It never fails. */
  readSite(seen: View): Promise<Site>;
  /** Those that the members recorded between two looks. It waits a little for the last, and never fails. */
  awaitHandOvers(before: Observed, after: Observed): Promise<HandOver[]>;
}

/** A RAFT member also answers to its address, and to its name without the domain: go on with the `node` that this gives. */
export function requireMember({ members, resource }: Observed, node: string): Member {
  const meant = members.filter(
    (each) => each.raft && [each.raft.address, each.node.replace(/^([a-z][^.]*)\..*/i, '$1')].includes(node),
  );
  const member = members.find((each) => each.node === node) ?? (meant.length === 1 ? meant[0] : undefined);
  if (member) return member;
  const known = members.map((each) => each.node).join(', ');
  throw new UsageError(`${JSON.stringify(node)} is not a member of ${resource}, which has ${known}`);
}
