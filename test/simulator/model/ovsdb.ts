import type { Listener } from '../../../agents/lib/protocol/observed';
import type { MasterNote } from '../../../schemas/master-note';
import { type Content, contentOf, flush, type Inode } from './disk';
import { findDaemon, Process } from './process';
import { isOlder } from './releases';
import { canReplicate, fileOf, type Node, type World } from './world';

// ovsdb-server. Nothing here knows of positions: they travel as any other data does.

const RECONNECT_MILLISECONDS = 900;

export interface Proxy {
  source: Node;
  isOpen: boolean;
  close: () => void;
}

export class Server extends Process {
  inode: Inode;
  data: Content;
  writable = false;
  /** Each that is open is an object of its own, since closing it ends its sessions. */
  readonly listeners: Partial<Record<Listener, object>> = { local: {} };
  source: Node | undefined;
  /** While it streams: the source's listener, and the last that came through it. */
  stream: { listener: object; last: Content } | undefined;
  /** If it was pointed at a proxy, which carries one stream and lives in the watcher. */
  proxy: Proxy | undefined;
  /** Its next turn to replicate is on the schedule. */
  due = false;
  note: MasterNote | undefined;
  /** The changes that it has been sent and not yet read. None overtakes another. */
  readonly unread = new Set<object>();
  /** Pacemaker has been stopped here since it was pointed at its source, which may thus not know of it. */
  wasLeftRunning = false;

  /** It passes over a bad record and all that follows in silence. */
  constructor(
    world: World,
    node: Node,
    readonly key: string,
  ) {
    super(world, node, key);
    this.inode = node.disk.files.get(fileOf(key))!;
    if (this.inode.readable !== undefined) {
      const before = contentOf(this.inode);
      this.inode.flushed = this.inode.states.length = this.inode.readable;
      this.inode.readable = undefined;
      world.ledger.checkKept(node, before);
    }
    this.data = contentOf(this.inode)!;
    node.servers.set(key, this);
    this.onExit.push(() => {
      node.servers.delete(key);
      this.proxy?.close();
      world.changed = world.now;
    });
  }

  /** Nothing is flushed unless the client asks. */
  commit(data: Content): void {
    this.data = data;
    this.inode.states.push(data);
    this.inode.modified = this.world.changed = this.world.now;
    replicate(this.world);
  }

  /** Writes a new file from its memory. */
  compact(): void {
    const { disk } = this.node;
    this.inode = disk.create(fileOf(this.key), this.world.now);
    this.inode.states.push({ release: this.data.release, writes: 0n }, this.data);
    flush(this.inode);
    disk.flushNames();
  }

  follow(source: Node | undefined, proxy?: Proxy): void {
    this.proxy?.close();
    Object.assign(this, { writable: false, source, proxy, stream: undefined, wasLeftRunning: false });
    replicate(this.world);
  }

  makeWritable(): void {
    this.proxy?.close();
    Object.assign(this, { writable: true, source: undefined, proxy: undefined, stream: undefined });
  }
}

export const takesWrites = (server: Server) => server.writable && server.listeners.clients !== undefined;

/** Northd writes through the local socket. */
export const isWrittenTo = (server: Server) =>
  takesWrites(server) ||
  (server.writable &&
    server.listeners.local !== undefined &&
    findDaemon(server.node, 'companion') !== undefined);

/** A client writes if the server lets it, and is answered before any backup has the write. */
export function writeTo(server: Server): void {
  const { world, node, data } = server;
  if (!server.alive || server.frozen || node.space === 'full' || !isWrittenTo(server)) return;
  server.commit({ ...data, writes: data.writes | world.ledger.acknowledge(server) });
}

export function writeAsClient({ nodes }: World): void {
  for (const { servers } of nodes) servers.forEach(writeTo);
}

export const isStreaming = (server: Server, from: Server | undefined) =>
  server.stream !== undefined &&
  server.proxy?.isOpen !== false &&
  server.stream.listener === from?.listeners.peer;

/** The server that has something for `server`, and can send it. */
function findSender(server: Server): Server | undefined {
  const sender = server.source?.servers.get(server.key);
  if (server.stream ? !isStreaming(server, sender) : !sender?.listeners.peer) server.proxy?.close();
  if (server.proxy?.isOpen === false) return undefined;
  if (!sender?.listeners.peer || !canReplicate(server.node, sender.node)) return undefined;
  return isStreaming(server, sender) && server.stream?.last === sender.data ? undefined : sender;
}

function receive(server: Server, sender: Server): void {
  const { world, node, key, data: before } = server;
  const cannotHold = server.proxy
    ? world.conversions !== undefined
    : isOlder(key, before.release, sender.data.release);
  if (node.space === 'full' || cannotHold) {
    server.makeWritable();
    world.note(node, 'turned-writable', key);
    return;
  }
  const isWiped = !isStreaming(server, sender);
  if (isWiped) {
    world.note(node, before.hasRow ? 'reconnected' : 'connected', `${key} to ${sender.node.name}`);
    // The wipe and the refill are two writes, and a power cut may keep only the first.
    server.inode.states.push({ release: before.release, writes: 0n });
    if (world.shape.large) sender.frozenUntil = world.now + world.dice.pick([200, 500, 1200]);
  }
  server.stream = { listener: sender.listeners.peer!, last: sender.data };
  server.commit({ ...sender.data, release: before.release });
  if (isWiped && server.wasLeftRunning) world.ledger.noteWipe(node, before);
  else world.ledger.checkKept(node, before);
}

/** What followers do with no agent involved. It is called after whatever may have given one of them work. */
export function replicate(world: World): void {
  const { dice } = world;
  for (const { servers } of world.nodes) {
    for (const server of servers.values()) {
      const sender = server.due ? undefined : findSender(server);
      if (!sender) continue;
      const isBroken = server.stream && !isStreaming(server, sender);
      const delay = isBroken ? dice.roll(RECONNECT_MILLISECONDS) : dice.between(1, dice.oneIn(8) ? 80 : 8);
      server.due = true;
      server.after(Math.max(delay, sender.frozenUntil - world.now), () => {
        server.due = false;
        const present = findSender(server);
        if (present && !present.frozen) receive(server, present);
        else replicate(world);
      });
    }
  }
}
