import { monitor, runAgent } from './agent/run-agent';
import { checkAvailable, checkSafety, isServing, oweContent, Violation } from './invariants';
import { deliverAttributes } from './model/cib';
import { flush, replicate, writeAsClient } from './model/ovsdb';
import { runPacemaker } from './model/pacemaker';
import { type Node, roll, type World } from './model/world';

const MOST_ROUNDS = 400;

/** One time in four, something that could happen now is left for a later round. */
const isLate = (world: World) => roll(world, 4) === 3;

function runNode(world: World, node: Node): boolean {
  let busy = node.stalled > 0 || node.inTransit.length > 0;
  if (node.stalled > 0 && --node.stalled === 0) world.changes++;
  if (node.lagging > 0) node.lagging--;
  else if (node.inTransit.length > 0) deliverAttributes(world, node, node.inTransit.length - roll(world, 2));
  for (const database of node.databases) busy = replicate(world, node, database, isLate(world)) || busy;
  if (roll(world, 12) === 11) monitor(world, node);
  return runAgent(world, node, isLate(world)) || busy;
}

/** Everything in the cluster gets one turn. Says whether anything is still under way. */
function runRound(world: World): boolean {
  const { nodes, changes } = world;
  let busy = runPacemaker(world);
  const first = roll(world, nodes.length);
  for (let turn = 0; turn < nodes.length; turn++) {
    const before = world.changes;
    busy = runNode(world, nodes[(first + turn) % nodes.length] as Node) || busy;
    if (world.changes !== before) checkSafety(world);
  }
  if (busy && roll(world, 8) === 7) writeAsClient(world);
  checkSafety(world);
  return busy || world.changes !== changes;
}

/** Stops early once nothing is under way and a monitor of every member changes nothing, and says so. */
export function passTime(world: World, rounds: number, until = () => false): boolean {
  for (let round = 0; round < rounds && !until(); round++) {
    if (runRound(world)) continue;
    for (const node of world.nodes) monitor(world, node);
    if (!runRound(world)) return true;
  }
  return false;
}

/** Rest lasts for longer than two monitors, and than the kernel keeps a write in memory. */
export function comeToRest(world: World): void {
  if (!passTime(world, MOST_ROUNDS)) throw new Violation('not-converged', 'the cluster never comes to rest');
  checkAvailable(world);
  for (const { databases } of world.nodes) databases.forEach(flush);
  // By now every backup has these writes or has been left behind, so no crash may cost them.
  for (const { key, file } of world.nodes.find(isServing)?.databases ?? []) oweContent(world, key, file);
}
