import { runFile } from '../../agents/lib/system/run-folder';
import { checkAvailable, checkLeftBehind, findServing } from './invariants';
import { stateOf } from './model/disk';
import { writeAsClient } from './model/ovsdb';
import { monitor } from './model/pacemaker';
import { type Node, RESOURCE, type World } from './model/world';

/** Longer than a master takes to name a backup that lags. */
const QUIET_MILLISECONDS = 1500;
/** Longer than a monitor, and the look that follows it, wait for silent peers. */
const STILL_MILLISECONDS = 10_000;

const STATE_FILE = runFile({ invocation: { resource: RESOURCE } }, 'watcher.state');

/** While clients write. It ends early once `isOver`. */
export async function passTime(world: World, milliseconds: number, isOver = () => false): Promise<void> {
  const end = world.now + milliseconds;
  while (world.now < end && !isOver()) {
    await world.scheduler.sleep(Math.min(world.dice.between(1, 800), end - world.now));
    writeAsClient(world);
  }
}

function isWatcherResting({ watcher, memory }: Node): boolean {
  const state = memory.files.get(STATE_FILE);
  return !watcher?.process.alive || (state !== undefined && stateOf(state) === 'resting\n');
}

function isCalm(world: World, since: number): boolean {
  const { nodes, now, changed } = world;
  if (world.planning || now <= world.faultsEnd || now - changed < QUIET_MILLISECONDS) return false;
  if (nodes.some(({ operation, attributesDue }) => operation !== undefined || attributesDue >= now))
    return false;
  return nodes.every(isWatcherResting) || now - Math.max(changed, since) >= STILL_MILLISECONDS;
}

/** A member that cannot do its duty leaves no backup behind, however long it has. */
const isHindered = ({ brokenTools, isolated, maintenance, space, servers, watcher }: Node) =>
  brokenTools !== undefined ||
  isolated ||
  maintenance ||
  space === 'full' ||
  (servers.size > 0 && !watcher?.process.alive);

/**
 * Waits, with no more writes, until nothing is under way and a monitor of every member changes nothing. Says whether
 * that came in time. Rest lasts for longer than the kernel keeps a write in memory.
 */
export async function comeToRest(world: World, milliseconds: number): Promise<boolean> {
  const end = world.now + milliseconds;
  for (let monitored = -1; ;) {
    await world.scheduler.sleep(250);
    if (world.now > end) return false;
    if (!isCalm(world, monitored)) continue;
    if (monitored > world.changed) break;
    monitored = world.now;
    for (const node of world.nodes) monitor(world, node);
  }
  for (const { disk } of world.nodes) disk.flushAll();
  if (world.nodes.some(isHindered)) return true;
  checkAvailable(world);
  const master = findServing(world);
  if (master && !world.ledger.unbounded) checkLeftBehind(world, master);
  if (master) world.ledger.noteRest(master);
  return true;
}
