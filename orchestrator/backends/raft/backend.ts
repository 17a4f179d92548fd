import { join } from 'node:path';
import { databaseIn, OVN_DATABASES, ovnFolders, schemaIn } from '../../../agents/lib/ovsdb/ovn-layout';
import type { DatabaseSpec, MemberSpec } from '../../../agents/lib/protocol/spec';
import type { Backend, Converter } from '../../core/backend';
import { findMember } from '../../core/decide/members';
import type { Script } from '../../nodes/nodes';
import type { Login } from '../../nodes/ssh';
import { findGateway, type Membership } from '../../nodes/tools';
import { openConverter } from './converter';
import { openDataAccess } from './data-access';
import { Observer, type RaftView } from './observe';
import { checkNode, controlServers } from './servers';
import { keepOut, openStore, type RaftStore, type RecordChange } from './store';

const CLIENT_PORTS = { nb: 6641, sb: 6642 };

/** As the member has them that Baton runs on, or goes through. */
export function specify({ cluster }: RaftView): MemberSpec {
  const folders = ovnFolders(process.env);
  const { raft, report } = findMember(cluster, cluster.raft.own) ?? {};
  const databases = OVN_DATABASES.map(({ key, name, globalTable }): DatabaseSpec => ({
    ...{ key, name, globalTable, boilerplateTables: [], serverOptions: [] },
    ...(raft?.servers[key]?.paths ?? {
      file: databaseIn(folders.data, key),
      schemaFile: schemaIn(folders.schemas, key),
      socket: join(folders.run, `ovn${key}_db.sock`),
      controlSocket: join(folders.run, `ovn${key}_db.ctl`),
      pidfile: join(folders.run, `ovn${key}_db.pid`),
    }),
    logFile: join(folders.log, `ovsdb-server-${key}.log`),
    clientPort: CLIENT_PORTS[key],
    peerPort: report?.databases[key]?.peerPort ?? 0,
  }));
  const address = raft?.address ?? '';
  const unused = { clientProbeMilliseconds: 0, peerProbeMilliseconds: 0, chainAboveBytes: Infinity };
  return { databases, vip: '', clientAddress: address, peerAddress: address, upgrade: 'manual', ...unused };
}

export interface RaftBackend extends Backend, Membership {
  readonly name: 'raft';
  readonly store: RaftStore;
  readonly converter: Converter;
  readonly login: Login;
  observe(name?: string): Promise<RaftView>;
  findOwnNode(): Promise<string>;
  takeOut(seen: RaftView, node: string): RecordChange[];
  bringBack(seen: RaftView, node: string): RecordChange[];
  /** Runs a script on a member, and gives its output. */
  read(seen: RaftView, node: string, script: Script): Promise<string>;
}

/** The cluster that this node, or the gateway, is a member of. Nothing is asked until it is observed. */
export function openRaft(login: Login): RaftBackend {
  const observer = new Observer({ sshUser: login.sshUser, sudo: login.sudo });
  return {
    name: 'raft',
    login: observer.login,
    store: openStore(observer),
    data: openDataAccess(observer),
    converter: openConverter(observer),
    observe: (name) => observer.observe(name),
    observeData: (name) => observer.observeEntry(name),
    specify,
    checkNode: (_, commands) => checkNode(commands),
    isLive: () => true,
    requireLive: () => undefined,
    async findOwnNode() {
      const { cluster, nodes } = await observer.recall();
      return Object.keys(nodes).find((node) => nodes[node]?.route === findGateway()) ?? cluster.raft.own;
    },
    async avoid(node) {
      await observer.recall();
      observer.avoid(node);
    },
    read: (seen, node, script) => observer.read(seen, node, script),

    takeOut: (seen, node) => keepOut(seen, node, true),
    bringBack: (seen, node) => keepOut(seen, node, false),
    ...controlServers(observer),

    // ovsdb-server elects its own leaders, and a leader that is told to exit hands over by itself.
    takeAllOut: () => [],
    bringAllBack: () => [],
    areAllOut: () => false,
    clearFailures: () => Promise.resolve(),
    allowConversion: () => [],
    handOver: () => Promise.resolve(),
    continueHandOver: () => Promise.resolve(),
    endHandOver: () => Promise.resolve(),
    readSite: () => Promise.resolve({ isBundle: false, databases: [], handOvers: [] }),
    awaitHandOvers: () => Promise.resolve([]),
  };
}
