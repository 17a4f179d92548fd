import type { Observed } from '../../../agents/lib/protocol/observed';
import { followersOf, namesOf } from '../../../agents/member/rules/peers';
import { listClosedForPromotion } from '../../../agents/member/rules/promotion';
import { hashSchemaSet } from '../../../agents/lib/protocol/schema-move';
import { UNFIT_SCORE } from '../../../agents/member/rules/score';
import { MASTER_SCORE } from '../../../agents/lib/protocol/successor';
import { checkConversion } from '../invariants';
import { writeAttributes, writeFloor } from '../model/cib';
import { restartOn, serverOf } from '../model/ovsdb';
import { LINGER_ROUNDS } from '../model/pacemaker';
import { ActionFailure, databaseOf, type Node, record, type Task, type World } from '../model/world';
import { observeAsBackup, observeLocal, publish } from './observe';
import { keepAsPrevious, setListeners, takeStep, writeNote } from './take-step';

// Mirrors promote.ts and convert.ts of agents/member/act/.

const TIMEOUT_ROUNDS = 30;

function* catchUp(world: World, node: Node): Task<{ observed: Observed; term: number }> {
  const { rules } = world;
  for (let round = 0; round < TIMEOUT_ROUNDS; round++) {
    const observed = observeAsBackup(world, node);
    if (rules.judgeHealth(observed).state !== 'backup') throw new ActionFailure('it is not a backup');
    const step = rules.nextPromoteStep(observed);
    if (step.kind === 'take-over') return { observed, term: step.term };
    if (step.kind === 'refuse') {
      record(world, node, 'refusal', step.code);
      throw new ActionFailure(step.why);
    }
    if (step.kind === 'copy') {
      record(world, node, 'catch-up');
      writeAttributes(node, { report: rules.reportBackup(observed, step).report });
    }
    yield* takeStep(world, node, step);
    yield;
  }
  throw new ActionFailure('not promoted in time');
}

function* convert(world: World, node: Node, keys: string[]): Task {
  const databases = keys.map((key) => databaseOf(node, key));
  node.converting = true;
  for (const database of databases) {
    checkConversion(node, database);
    keepAsPrevious(database);
    restartOn(database, { ...database.file, release: node.installed });
    world.changes++;
    yield;
  }
  node.converting = false;
  record(world, node, 'conversion', `to release ${node.installed}`);
  yield;
  for (const database of databases) database.previous = undefined;
}

function* takeOver(world: World, node: Node, observed: Observed, term: number): Task {
  const { rules } = world;
  const { databases, peers } = observed;
  writeAttributes(node, { score: MASTER_SCORE });
  writeFloor(world, node, rules.reserveTerm(observed, term));
  yield;
  const move = rules.decideSchemaMove(observed);
  if (move.kind === 'convert') yield* convert(world, node, move.keys);
  const sets = move.kind === 'convert' ? (['installed', 'live'] as const) : (['live'] as const);
  const schemaSets = sets.map((which) => hashSchemaSet(databases, which));

  setListeners(world, node, listClosedForPromotion(observed), false);
  for (const server of node.databases.map(serverOf))
    Object.assign(server, { writable: true, source: undefined });
  const newTerm = { term, tag: `t${world.changes}`, newHistory: `h${world.changes}`, schemaSets };
  for (const database of databases) {
    const position = rules.openTerm(database, databases, newTerm);
    const note = { format: 1 as const, record: position, followers: namesOf(followersOf(peers)) };
    writeNote(world, databaseOf(node, database.key), note);
    yield;
  }
  setListeners(world, node, ['local', 'clients'], true);
  node.northd = true;
  yield;

  const serving = { ...observed, ...observeLocal(node) };
  const listener = rules.nextPeerListenerStep(serving);
  if (listener) yield* takeStep(world, node, listener);
  publish(node, rules.reportMaster(serving));
}

export function* promote(world: World, node: Node): Task {
  try {
    const { observed, term } = yield* catchUp(world, node);
    yield* takeOver(world, node, observed, term);
  } catch (error) {
    writeAttributes(node, { score: UNFIT_SCORE });
    throw error;
  }
  node.awake = LINGER_ROUNDS;
}
