import { followersOf } from '../../../agents/member/rules/peers';
import { UNFIT_SCORE } from '../../../agents/member/rules/score';
import type { Position } from '../../../schemas/position';
import { oweContent } from '../invariants';
import { hasQuorum, writeAttributes, writeFloor } from '../model/cib';
import { pointAt, serverOf } from '../model/ovsdb';
import { ActionFailure, type Database, type Node, record, type Task, type World } from '../model/world';
import { ask, observe, publish } from './observe';
import { writeNote } from './take-step';

// Mirrors agents/member/act/demote.ts.

const SEAL_ROUNDS = 10;
const ROUND_MILLISECONDS = 300;

function* writeSeal(world: World, serving: Database[]): Task<Record<string, Position>> {
  for (const server of serving.map(serverOf)) Object.assign(server, { clients: false, local: false });
  const seal: Record<string, Position> = {};
  for (const database of serving) {
    const note = database.server?.note;
    if (!note) continue;
    const position = world.rules.advanceStep(note.record, true);
    writeNote(world, database, { ...note, record: position });
    seal[database.key] = position.at;
    yield;
  }
  return seal;
}

function* handOverSeal(world: World, node: Node, seal: Record<string, Position>): Task {
  const { rules } = world;
  for (let round = 0; ; round++) {
    const { peers, floor } = observe(world, node);
    const asked = followersOf(peers).map((peer) => ({ ...peer, answer: ask(world, node, peer.node) }));
    const { holders, done } = rules.judgeSeal(seal, asked, round * ROUND_MILLISECONDS);
    if (done || round === SEAL_ROUNDS) {
      if (!hasQuorum(world, node)) return;
      if (holders.length === 0) record(world, node, 'unconfirmed-seal');
      writeFloor(world, node, rules.raiseFloor(floor, seal, [node.name, ...holders]));
      return;
    }
    yield;
  }
}

export function* demote(world: World, node: Node): Task {
  node.northd = false;
  world.changes++;
  if (node.databases.every(({ server }) => !server)) throw new ActionFailure('no ovsdb-server is running');
  const serving = node.databases.filter(({ server }) => server?.note && server.writable);
  const seal = yield* writeSeal(world, serving);
  if (Object.keys(seal).length > 0) yield* handOverSeal(world, node, seal);
  for (const database of serving) {
    Object.assign(serverOf(database), { note: undefined, local: true });
    pointAt(database, undefined);
    if (hasQuorum(world, node)) oweContent(world, database.key, database.file);
  }
  const observed = observe(world, node);
  if (world.rules.judgeHealth(observed).state === 'backup') publish(node, world.rules.reportBackup(observed));
  else writeAttributes(node, { score: UNFIT_SCORE });
}
