import { withSession } from '../../../agents/lib/ovsdb/json-rpc';
import { readResults, transact } from '../../../agents/lib/ovsdb/transact';
import { Deadline } from '../../../agents/lib/system/deadline';
import { parseConnections } from '../../../agents/lib/system/sockets';
import { parseJson } from '../../../schemas/json';
import type { DataAccess } from '../../core/backend';
import type { Observer, RaftView } from './observe';
import { HERE } from './survey';

/** A follower passes a write on to its leader. */
const TRANSACT = 'exec ovsdb-client -t "$1" --no-leader-only transact "unix:$2" "$3"';
const LIST_CONNECTIONS = 'cat /proc/net/tcp; cat /proc/net/tcp6 2>/dev/null; true';

export function openDataAccess(observer: Observer): DataAccess {
  return {
    async transact(seen: RaftView, { key, name }, operations, limit) {
      const { members, raft } = seen.cluster;
      const current = members.filter((member) => member.raft?.servers[key]?.inSync);
      const member = current.find(({ node }) => node === raft.own) ?? current[0];
      const socket = member?.raft?.servers[key]?.paths.socket;
      if (!member || socket === undefined) throw new Error(`no server of ${name} is in sync with a leader`);
      // ovsdb-client would parse and print megabytes of rows once more.
      if (seen.nodes[member.node]?.route === HERE && process.geteuid?.() === 0) {
        const deadline = Deadline.after(limit);
        return withSession({ path: socket }, deadline, (session) =>
          transact(session, name, operations, deadline),
        );
      }
      const args = [String(Math.ceil(limit / 1000)), socket, JSON.stringify([name, ...operations])];
      const said = await observer.read(seen, member.node, { text: TRANSACT, args });
      return readResults(parseJson(said), name, member.node);
    },

    async listClients(seen: RaftView, { key, clientPort }) {
      const { members } = seen.cluster;
      if (members.some(({ role }) => role === 'offline')) return undefined;
      const lists = members.map(async ({ node, raft }) => {
        const words = raft?.servers[key]?.words ?? [];
        const ports = words.flatMap((word) => /^--remote=p(?:tcp|ssl):(\d+)/.exec(word)?.[1] ?? []);
        const table = await observer.read(seen, node, { text: LIST_CONNECTIONS, args: [] });
        return parseConnections(table, [clientPort, ...ports.map(Number)]).map(({ remote }) => remote);
      });
      const clients = (await Promise.all(lists)).flat();
      // Not even northd: the clients come in on a port that only the Connection table names.
      return clients.length > 0 ? clients : undefined;
    },

    spellOptions: () => ['--no-leader-only'],
  };
}
