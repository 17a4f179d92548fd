import { join } from 'node:path';
import { databaseIn, OVN_DATABASES, ovnFolders, schemaIn } from '../../../agents/lib/ovsdb/ovn-layout';
import type { DatabaseSpec, MemberSpec } from '../../../agents/lib/protocol/spec';
import type { Backend, MemberCommands, View } from '../../core/backend';
import { findMember } from '../../core/decide/members';
import type { Script } from '../../nodes/nodes';
import type { Login } from '../../nodes/ssh';
import { findGateway } from '../../nodes/tools';
import { openConverter } from './converter';
import { openDataAccess } from './data-access';
import { Observer, type RaftView } from './observe';
import { checkNode, controlServers } from './servers';
import { keepOut, openStore } from './store';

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

/** The cluster that this node, or the gateway, is a member of. Nothing is asked until it is observed. */
export function openRaft(login: Login) {
  const observer = new Observer({ sshUser: login.sshUser, sudo: login.sudo });
  const backend = {
    name: 'raft',
    store: openStore(observer),
    data: openDataAccess(observer),
    converter: openConverter(observer),
    observe: (name?: string) => observer.observe(name),
    specify,
    checkNode: (_: View, commands?: MemberCommands) => checkNode(commands),
    isLive: () => true,
    requireLive: () => undefined,
    async findOwnNode() {
      const { cluster, nodes } = await observer.recall();
      return Object.keys(nodes).find((node) => nodes[node]?.route === findGateway()) ?? cluster.raft.own;
    },

    takeOut: (seen: RaftView, node) => keepOut(seen, node, true),
    bringBack: (seen: RaftView, node) => keepOut(seen, node, false),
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
  } satisfies Backend;
  return {
    ...backend,
    login: observer.login,
    /** Runs a script on a member, and gives its output. */
    read: (seen: RaftView, node: string, script: Script) => observer.read(seen, node, script),
    async avoid(node: string): Promise<void> {
      await observer.recall();
      observer.avoid(node);
    },
  };
}

export type RaftBackend = ReturnType<typeof openRaft>;
