import type { Listener } from '../../../agents/lib/protocol/observed';
import type { Step } from '../../../agents/lib/protocol/step';
import type { MasterNote } from '../../../schemas/master-note';
import { writeFloor } from '../model/cib';
import { append, flush, pointAt, restartOn, serverOf } from '../model/ovsdb';
import {
  ActionFailure,
  type Database,
  databaseOf,
  findNode,
  type Node,
  record,
  type Task,
  type World,
} from '../model/world';
import { ask } from './observe';

// Mirrors take-step.ts, database-files.ts and write-notes.ts of agents/member/act/.

export function setListeners(world: World, node: Node, listeners: Listener[], open: boolean): void {
  world.changes++;
  for (const server of node.databases.map(serverOf)) {
    for (const listener of listeners) {
      if (listener === 'peer')
        server.peerListener = open ? (server.peerListener ?? world.changes) : undefined;
      else server[listener] = open;
    }
  }
}

export function writeNote(world: World, database: Database, note: MasterNote): void {
  const server = serverOf(database);
  const moved = note.record !== server.note?.record;
  server.note = note;
  world.changes++;
  if (!moved) return;
  if (!server.writable) throw new ActionFailure(`${database.key} is read-only`);
  append(database, { ...database.file, record: note.record });
  flush(database);
}

export function keepAsPrevious(database: Database): void {
  flush(database);
  database.previous = database.file;
}

function restorePrevious(database: Database): void {
  if (database.previous) restartOn(database, database.previous);
  database.previous = undefined;
}

function* startCopy(world: World, node: Node, keys: string[], name: string): Task {
  const source = findNode(world, name) as Node;
  if (ask(world, node, name).kind !== 'answered') throw new ActionFailure(`${name} gives no schema`);
  const schemas = keys.map((key) => [key, databaseOf(source, key).file.release] as const);
  setListeners(world, node, ['peer'], false);
  for (const [key, release] of schemas) {
    const database = databaseOf(node, key);
    if (database.file.record) keepAsPrevious(database);
    yield;
    const chosen = world.rules.chooseCopySchema({ source: release, installed: node.installed });
    restartOn(database, { release: chosen, writes: 0n });
    pointAt(database, name);
  }
}

export const isIdle = ({ kind }: Step) => kind === 'rest' || kind === 'wait';

export function* takeStep(world: World, node: Node, step: Step): Task {
  if (isIdle(step)) return;
  record(world, node, step.kind, world.trace && `(${step.why})`);
  switch (step.kind) {
    case 'listen':
      setListeners(world, node, [step.listener], step.open);
      break;
    case 'park':
      for (const key of step.keys) pointAt(databaseOf(node, key), undefined);
      break;
    case 'reclaim':
      setListeners(world, node, ['clients', 'peer'], false);
      for (const database of step.keys.map((key) => databaseOf(node, key))) {
        pointAt(database, undefined);
        flush(database);
        database.setAside |= database.file.writes;
      }
      break;
    case 'undo-conversion':
      node.databases.forEach(restorePrevious);
      node.converting = false;
      break;
    case 'copy':
      yield* startCopy(world, node, step.keys, step.source);
      break;
    case 'drop-previous': {
      const database = databaseOf(node, step.key);
      flush(database);
      if (step.setAside && database.previous !== database.file) {
        database.setAside |= database.previous?.writes ?? 0n;
        record(world, node, 'set-aside', step.key);
      }
      database.previous = undefined;
      break;
    }
    case 'restore-previous':
      restorePrevious(databaseOf(node, step.key));
      break;
    case 'advance-step':
    case 'note-followers':
      for (const database of node.databases) {
        const { note } = serverOf(database);
        if (!note) continue;
        const position =
          step.kind === 'advance-step' ? world.rules.advanceStep(note.record, false) : note.record;
        writeNote(world, database, { ...note, record: position, followers: step.followers });
        if (step.kind === 'advance-step') yield;
      }
      break;
    case 'write-floor':
      writeFloor(world, node, step.floor);
      break;
    default:
      throw new Error(`the model has no cause for the step ${step.kind}`);
  }
  world.changes++;
}
