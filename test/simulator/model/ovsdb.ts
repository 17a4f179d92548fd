import { isOlder } from './releases';
import {
  ActionFailure,
  type Content,
  type Database,
  databaseOf,
  findNode,
  type Node,
  record,
  roll,
  type Server,
  type World,
} from './world';

// ovsdb-server and its file. Nothing here knows of positions: they travel as any other data does.

export function append(database: Database, content: Content): void {
  database.unflushed = [...database.unflushed, database.file];
  database.file = content;
}

export function flush(database: Database): void {
  database.unflushed = [];
}

export function loseTail(world: World, node: Node, database: Database): void {
  const kept = database.unflushed[roll(world, database.unflushed.length + 1)];
  if (kept) {
    database.file = kept;
    record(world, node, 'lost-tail', database.key);
  }
  flush(database);
}

export function serverOf({ key, server }: Database): Server {
  if (!server) throw new ActionFailure(`${key} is not running`);
  return server;
}

export function startServer(database: Database): void {
  database.server = {
    writable: false,
    local: true,
    clients: false,
    peerListener: undefined,
    source: undefined,
    session: undefined,
    followed: false,
    note: undefined,
  };
}

export function restartOn(database: Database, content: Content): void {
  database.file = content;
  flush(database);
  startServer(database);
}

export function pointAt(database: Database, source: string | undefined): void {
  const server = serverOf(database);
  server.writable = false;
  server.source = source;
  server.session = undefined;
  server.followed ||= source !== undefined;
}

export const canReach = (from: Node, to: Node) =>
  to.powered &&
  from.isolated === to.isolated &&
  !from.cutFrom.includes(to.name) &&
  !to.cutFrom.includes(from.name);

/** What a follower does by itself. Says whether it had anything to do; `late` puts that off. */
export function replicate(world: World, node: Node, database: Database, late: boolean): boolean {
  const { key, server, file } = database;
  if (server?.source === undefined) return false;
  const source = findNode(world, server.source) as Node;
  const theirs = databaseOf(source, key);
  const listener = theirs.server?.peerListener;
  if (listener === undefined || source.stalled > 0 || !canReach(node, source)) return false;
  const { writes, record: position, release } = theirs.file;
  const streaming = server.session === listener;
  if (streaming && file.writes === writes && file.record === position) return false;
  if (late) return true;

  if (!streaming) {
    if (isOlder(key, file.release, release)) {
      pointAt(database, undefined);
      server.writable = true;
      record(world, node, 'turned-writable', `${key}, which cannot hold the schema of ${source.name}`);
      return true;
    }
    record(world, node, file.record ? 'reconnected' : 'connected', `${key} to ${source.name}`);
    server.session = listener;
    // The wipe and the refill are two writes, and a power cut may keep only the first.
    append(database, { release: file.release, writes: 0n });
  } else if (file.record !== position) record(world, node, 'received-position', key);
  append(database, { release: file.release, writes, record: position });
  return true;
}

export const takesWrites = ({ server }: Database) =>
  server !== undefined && server.writable && server.clients;

/** A client writes to each database that lets it, and is answered before any flush. */
export function writeAsClient(world: World): void {
  for (const node of world.nodes) {
    for (const database of node.databases) {
      if (!takesWrites(database)) continue;
      append(database, { ...database.file, writes: database.file.writes | world.nextWrite });
      world.trace?.push(
        `     ${node.name}: takes write ${world.nextWrite.toString(2).length} in ${database.key}`,
      );
      world.nextWrite <<= 1n;
    }
  }
}
