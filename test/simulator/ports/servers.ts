import { NOWHERE } from '../../../agents/lib/ovsdb/control';
import { ConnectionError, SilenceError } from '../../../agents/lib/ovsdb/json-rpc';
import type { Listener } from '../../../agents/lib/protocol/observed';
import { sameTerm } from '../../../agents/lib/protocol/positions';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import type { Deadline } from '../../../agents/lib/system/deadline';
import type { Connection } from '../../../agents/lib/system/sockets';
import type { Network, Proxies, ServerControl, Servers, Session } from '../../../agents/member/ports/ports';
import { remoteFor } from '../../../agents/member/ports/remotes';
import type { Copy } from '../../../schemas/copy';
import { formatPosition } from '../../../schemas/position';
import { type Content, contentOf, flush } from '../model/disk';
import { isStreaming, type Proxy, replicate, Server, writeTo } from '../model/ovsdb';
import { findDaemon, type Process } from '../model/process';
import { schemaOf } from '../model/releases';
import { canReplicate, isLinked, type Node, RESOURCE, VIP } from '../model/world';
import { memoize } from '../shortcuts';
import { call, synchronous } from './calls';

const LISTENERS: Listener[] = ['local', 'peer', 'clients'];

const remoteOf = memoize(remoteFor);
const textOf = memoize((note: object) => JSON.stringify(note));

const proxyTarget = ({ key }: DatabaseSpec) => `unix:${key}.proxy`;
const proxies = new WeakMap<Node, Map<string, Proxy>>();
const proxiesOf = (node: Node) => proxies.get(node) ?? proxies.set(node, new Map()).get(node)!;

function requireAlive({ alive, key }: Server): void {
  if (!alive) throw new ConnectionError(`${key}: the connection was closed`);
}

function copyOf({ record, hasRow, writes }: Content): Copy {
  if (record) return { kind: 'placed', record };
  return hasRow ? { kind: 'unplaced', hasContent: writes !== 0n } : { kind: 'empty' };
}

/** Clients write just before and after a change, where a wrong order of steps would show. */
function change(
  process: Process,
  server: Server,
  name: string,
  deadline: Deadline,
  act: () => void,
): Promise<void> {
  const { world } = process;
  const options = {
    takes: 1,
    deadline,
    isSent: true,
    isReady() {
      const [first] = server.unread;
      return (!server.alive || (!server.frozen && first === options)) && server.unread.delete(options);
    },
    act() {
      requireAlive(server);
      if (world.dice.oneIn(3)) writeTo(server);
      act();
      world.ledger.checkServing(server);
      if (world.dice.oneIn(3)) writeTo(server);
    },
  };
  const answer = call(process, { name, changes: true, Failure: ConnectionError }, options);
  // Its turn is fixed now, even if it stalls: a server reads every session before it answers anyone twice.
  if (process.alive) server.unread.add(options);
  return answer;
}

function openSession(process: Process, server: Server): Session {
  const { world } = process;
  const { node, key } = server;
  const isLocal = node === process.node;
  const listener = server.listeners.peer;
  let isClosed = false;
  const isOver = () => isClosed || !server.alive || (!isLocal && server.listeners.peer !== listener);
  const ask = <Result>(name: string, deadline: Deadline, answer: () => Result, isDue?: () => boolean) =>
    call(
      process,
      { name, Failure: ConnectionError },
      {
        takes: isLocal ? 0 : 1,
        deadline,
        isReady: () =>
          isClosed ||
          ((isLocal || canReplicate(process.node, node)) &&
            (isOver() || (!server.frozen && (isDue?.() ?? true)))),
        act() {
          if (isOver()) throw new ConnectionError(`${key} on ${node.name}: the connection was closed`);
          return answer();
        },
      },
    );
  const write = (name: string, deadline: Deadline, act: () => void) =>
    change(process, server, name, deadline, () => {
      if (!server.writable) throw new Error(`${key} is read-only`);
      act();
    });
  const noteText = () => (server.note ? textOf(server.note) : '');

  return {
    name: key,
    readHelper: (deadline) =>
      ask('session.readHelper', deadline, () => ({
        node: node.name,
        resource: RESOURCE,
        address: node.address,
        baton: '1',
        note: server.note,
      })),
    readDatabase: (deadline) =>
      ask('session.readDatabase', deadline, () => ({
        live: schemaOf(server.data.release, key),
        copy: copyOf(server.data),
      })),
    readSchema: (deadline) => ask('session.readSchema', deadline, () => server.data.release),
    isInTerm: (term, deadline) =>
      ask('session.isInTerm', deadline, () => {
        const { hasRow = false, record } = server.data;
        return hasRow && (!record || sameTerm(record.at, term));
      }),
    isLockFree: (_, deadline) => ask('session.isLockFree', deadline, () => false),
    writePosition: (record, deadline) =>
      write('session.writePosition', deadline, () => {
        if (node.space === 'full') throw new Error('I/O error');
        const { data } = server;
        world.ledger.checkTerm(node, record.at);
        // Only the position tells of earlier schemas, so a term that begins without one knows of none.
        const known = !data.record && record.at.step === 0 ? 0 : (data.served ?? 0);
        server.commit({ ...data, record, hasRow: true, served: known | (1 << data.release) });
        flush(server.inode);
        world.note(node, 'position', world.trace && `of ${key} is ${formatPosition(record.at)}`);
      }),
    writeNote: (note, deadline) => write('session.writeNote', deadline, () => (server.note = note)),
    amendNote: (amendment, deadline) =>
      ask('session.amendNote', deadline, () => {
        server.note &&= { ...server.note, ...amendment };
        return server.note !== undefined;
      }),
    awaitNote(known, waitMilliseconds, deadline) {
      const end = world.now + waitMilliseconds;
      const isDue = () => noteText() !== known || world.now >= end;
      return ask('session.awaitNote', deadline, () => ({ text: noteText(), note: server.note }), isDue);
    },
    inspectConnection: (deadline) =>
      ask('session.inspectConnection', deadline, () => ({ current: true, problems: [] })),
    writeConnection: (deadline) => write('session.writeConnection', deadline, () => undefined),
    close: () => (isClosed = true),
  };
}

function openControl(
  process: Process,
  server: Server,
  database: DatabaseSpec,
  deadline: Deadline,
): ServerControl {
  const { world, node } = process;
  const { key, listeners } = server;
  const isReady = () => !server.alive || !server.frozen;
  const ask = <Result>(name: string, answer: () => Result) => {
    const act = () => {
      requireAlive(server);
      return answer();
    };
    return call(process, { name, Failure: ConnectionError }, { deadline, isReady, act });
  };
  const targetOf = (source: Node | undefined) =>
    source ? `tcp:${source.address}:${database.peerPort}` : NOWHERE;

  return {
    version: () => ask('control.version', () => 'ovsdb-server 3.1.0'),
    syncStatus: () =>
      ask('control.syncStatus', () =>
        server.writable
          ? { writable: true }
          : { writable: false, target: server.proxy ? proxyTarget(database) : targetOf(server.source) },
      ),
    remotes: () =>
      ask('control.remotes', () =>
        LISTENERS.filter((each) => listeners[each]).map((each) => remoteOf(each, database)),
      ),
    setRemotes: (some, open) =>
      change(process, server, 'control.setRemotes', deadline, () => {
        const chosen = LISTENERS.filter((each) => some.includes(remoteOf(each, database)));
        for (const listener of chosen) listeners[listener] = open ? (listeners[listener] ?? {}) : undefined;
        world.note(node, open ? 'opened' : 'closed', world.trace && `${chosen.join(' and ')} of ${key}`);
        replicate(world);
      }),
    follow: (target) =>
      change(process, server, 'control.follow', deadline, () => {
        const proxy = target === proxyTarget(database) ? proxiesOf(node).get(key) : undefined;
        server.follow(proxy?.source ?? world.nodes.find((each) => targetOf(each) === target), proxy);
        world.note(node, 'follows', `${server.source?.name ?? 'no one'} in ${key}`);
      }),
    makeWritable: () =>
      change(process, server, 'control.makeWritable', deadline, () => server.makeWritable()),
    compact: () =>
      change(process, server, 'control.compact', deadline, () => {
        if (node.space === 'full') throw new Error('I/O error');
        server.compact();
        world.note(node, 'compacted', key);
      }),
  };
}

export function openServers(process: Process): Servers {
  const { world, node } = process;
  const refuse = (socket: string) => Promise.reject(new ConnectionError(`cannot connect to ${socket}`));
  return {
    start: ({ key, file }, deadline) =>
      call(
        process,
        { name: 'servers.start', changes: true, Failure: Error },
        {
          takes: world.dice.between(5, 40),
          deadline,
          act() {
            if (node.servers.has(key) || !contentOf(node.disk.files.get(file)))
              throw new Error(`cannot open ${file}`);
            new Server(world, node, key);
            world.note(node, 'serves', key);
          },
        },
      ),
    isOutdated: () => false,
    renewKeys: () => [],
    connect({ key, socket }) {
      const server = node.servers.get(key);
      return server ? Promise.resolve(openSession(process, server)) : refuse(socket);
    },
    control(socket, deadline, use) {
      const database = world.spec.databases.find(({ controlSocket }) => controlSocket === socket);
      const server = database && node.servers.get(database.key);
      if (server) return use(openControl(process, server, database, deadline));
      if (database || !findDaemon(node, 'companion')) return refuse(socket);
      return use({ version: () => Promise.resolve('northd') } as ServerControl);
    },
  };
}

export function openProxies(process: Process): Proxies {
  const { world, node } = process;
  return {
    targetOf: proxyTarget,
    check: synchronous(process, { name: 'proxies.check', Failure: Error }, () => undefined),
    start({ key }, { host }, _, onEnd) {
      const proxy = {
        source: world.nodes.find(({ address }) => address === host)!,
        isOpen: true,
        close() {
          if (proxy.isOpen) process.after(1, onEnd);
          proxy.isOpen = false;
        },
      };
      const act = () => {
        proxiesOf(node).set(key, proxy);
        process.onExit.push(() => proxy.close());
        world.note(node, 'proxy', `of ${key}`);
      };
      return call(process, { name: 'proxies.start', changes: true, Failure: Error }, { act });
    },
    isOpen: ({ key }) => Promise.resolve(proxiesOf(node).get(key)?.isOpen ?? false),
  };
}

export function openNetwork(process: Process): Network {
  const { world, node } = process;
  const nodeAt = (host: string) =>
    world.nodes.find(({ address, name }) => address === host || name === host)!;

  function listStreams({ key, peerPort }: DatabaseSpec): Connection[] {
    const own = node.servers.get(key);
    return world.nodes.flatMap((other) => {
      const follower = other.servers.get(key);
      if (!follower || !isStreaming(follower, own)) return [];
      const stalled = !canReplicate(node, other) && follower.stream?.last !== own?.data;
      return {
        local: node.address,
        port: peerPort,
        remote: other.address,
        remotePort: follower.pid,
        stalled,
        resending: stalled,
      };
    });
  }

  return {
    connect: ({ host }, { key }, deadline) =>
      call(
        process,
        { name: 'network.connect', Failure: ConnectionError },
        {
          deadline,
          Timeout: SilenceError,
          isReady: () => canReplicate(node, nodeAt(host)),
          act() {
            const server = nodeAt(host).servers.get(key);
            if (!server?.listeners.peer) throw new ConnectionError(`cannot connect to ${host}: ECONNREFUSED`);
            return openSession(process, server);
          },
        },
      ),
    probe: synchronous(process, { name: 'network.probe' }, (host, _port, _milliseconds, onAnswer) => {
      if (isLinked(node, nodeAt(host))) onAnswer();
    }),
    resolveName: (name) => Promise.resolve(nodeAt(name).address),
    isOwnAddress: (address) => address === VIP && node.hasVip,
    listConnections: ([address]) =>
      call(
        process,
        { name: 'network.listConnections', Failure: Error },
        {
          act: () =>
            address === VIP ? world.ledger.listClients(node) : world.spec.databases.flatMap(listStreams),
        },
      ),
    countAccepted: () => world.ledger.listener?.port ?? 0,
    tickle: (_, clients, deadline) =>
      call(
        process,
        { name: 'network.tickle', Failure: Error },
        { deadline, act: () => world.ledger.tickle(node, clients) },
      ),
    dropClosing: () => Promise.resolve(),
  };
}
