/** The paths of the PEM files that a server, and whoever connects to it from the same node, use. */
export interface KeyFiles {
  privateKey: string;
  certificate: string;
  caCertificate: string;
}

/** One database of a set, with the ovsdb-server that holds it. */
export interface DatabaseSpec {
  /** Short and stable: it names the database in reports and in the floor. */
  key: string;
  name: string;
  /** Its one row holds the position, and the clients' listeners in `connections`. */
  globalTable: string;
  /** The map in that row that holds the position, if not `external_ids`. */
  positionColumn?: string;
  /** Set if what else that row holds is someone's data, and not what any first run leaves. */
  globalRowHoldsData?: boolean;
  /** Set if the clients' listener is kept outside the data, which then needs no Connection table. */
  listensThroughHelper?: boolean;
  /** Tables that are filled before anyone has stored anything. */
  boilerplateTables: string[];
  schemaFile: string;
  file: string;
  /** A path that leads to the file on every node, where `file` may be this node's alone. */
  commonPath?: string;
  /** The name of the file that marks a conversion, for a folder that other resources may use too. */
  conversionMark?: string;
  socket: string;
  controlSocket: string;
  pidfile: string;
  logFile: string;
  clientPort: number;
  peerPort: number;
  /** Set if clients and peers connect with TLS. */
  tls?: KeyFiles;
  serverOptions: string[];
  /** The lock that the active northd holds in this database. */
  northdLock?: string;
}

export const positionColumnOf = ({ positionColumn }: Pick<DatabaseSpec, 'positionColumn'>): string =>
  positionColumn ?? 'external_ids';

/** A daemon that runs on the master only and writes to its databases. It takes OVS's daemon options. */
export interface CompanionSpec {
  program: string;
  options: string[];
  niceness: number;
  pidfile: string;
  logFile: string;
}

/** All that tells one agent from another. */
export interface MemberSpec {
  databases: DatabaseSpec[];
  companion?: CompanionSpec;
  /** The program whose version is reported as northd's, managed or not. */
  northdProgram?: string;
  vip: string;
  /** The VIP, or the address that stands for all. */
  clientAddress: string;
  clientProbeMilliseconds: number;
  peerAddress?: string;
  peerProbeMilliseconds: number;
  /** From this size of the master's files on, backups copy from one another. */
  chainAboveBytes: number;
  upgrade: 'on-promote' | 'manual';
}
