import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import type { Locations, Validation } from '../../../schemas/location';
import type { Problem, SchemaId } from '../../../schemas/member-report';
import type { Stored } from '../../../schemas/record';
import type { Rehearsal } from '../../../schemas/rehearsal';
import type { Change } from '../../core/backend';
import type { SchemaText } from '../../core/schemas/files';
import type { Source } from '../decide/sources';
import type { PrivateRecord } from '../private-record';
import type { Finding } from '../rehearsal/decide/judge';

/** A copy that is wanted as a standalone file. */
export interface Order {
  source: Source;
  database: DatabaseSpec;
  to: string;
  signal?: AbortSignal;
}

/** What a rehearsal needs besides. `here` is this machine's name in the cluster. */
export interface Stage {
  /** Throws a refusal if there is none. */
  findLive(key: string): SchemaId;
  listSources(here: string): Source[];
  copy(order: Order): Promise<void>;
  readInstalled(node: string, here: string, signal?: AbortSignal): Promise<SchemaText[]>;
  /** A schema as the servers would run it. */
  adapt(schema: SchemaText): SchemaText;
  /** `isOwn` if the schemas are those that this node has installed. */
  judge(databases: Finding[], here: string, isOwn: boolean): Promise<Rehearsal>;
}

/** All that snapshots need of a backend, as of one look at its cluster. */
export interface SnapshotBackend {
  /** With their files where `node` has them, or else this node. Without `hasFiles`, only a container sees those. */
  specify(node?: string): { databases: DatabaseSpec[]; hasFiles: boolean };
  /** Tells this cluster's snapshots from another's. A restore begins a new one. */
  history: string | undefined;
  locations: { name: string; stored: Stored<Locations> };
  putLocations(record: Locations): Change[];
  /** Undefined where nothing keeps them. */
  openValidations(location: string): PrivateRecord<Validation> | undefined;
  /** Where current data can be had, the least disturbing first. `here` is the node whose files can be read, if any. */
  listSources(here: string | undefined): Source[];
  /** Why there is no source. */
  noSource: Problem;
  copy(order: Order): Promise<void>;
  rehearsal: Stage;
}
