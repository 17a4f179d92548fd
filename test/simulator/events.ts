import { endTask } from './agent/run-agent';
import { pointAt } from './model/ovsdb';
import { boot, cutPower } from './model/pacemaker';
import { KEYS, LAST_RELEASE } from './model/releases';
import { databaseOf, emptyDatabases, type Node, type World } from './model/world';
import { passTime } from './pass-time';

interface Kind {
  weight: number;
  /** `pick` is a small number that chooses among the event's variants. */
  describe: (name: string, pick: number) => string;
  apply: (world: World, node: Node, pick: number) => void;
}

const keyOf = (pick: number) => KEYS[pick % KEYS.length] as string;
const releaseOf = (pick: number) => (pick + 2) % (LAST_RELEASE + 1);
const isStopped = (node: Node) => !node.powered || (node.role === 'stopped' && !node.operation);

function whileStopped(world: World, node: Node, change: () => void): void {
  node.standby = true;
  passTime(world, 100, () => isStopped(node));
  if (isStopped(node)) change();
  node.standby = false;
}

function wipe(world: World, node: Node): void {
  Object.assign(node, { databases: emptyDatabases(node.installed), converting: false });
  Object.assign(world, { wiped: true, stored: 0n });
}

export function mendAll(world: World): void {
  world.preferred = undefined;
  for (const node of world.nodes) if (node.isolated && world.rules.fencing) cutPower(world, node);
  for (const node of world.nodes) {
    Object.assign(node, { cutFrom: [], standby: false, deaf: false });
    boot(world, node);
  }
}

const kind = (weight: number, describe: Kind['describe'], apply: Kind['apply']): Kind => ({
  weight,
  describe,
  apply,
});

export const EVENTS = {
  switchover: kind(
    4,
    (name) => `the master is moved to ${name}`,
    (world, node) => {
      world.preferred = node.name;
    },
  ),
  standby: kind(
    2,
    (name) => `${name} goes into or out of standby`,
    (_, node) => {
      node.standby = !node.standby;
    },
  ),
  update: kind(
    5,
    (name, pick) => `${name} goes into standby, gets release ${releaseOf(pick)} and returns`,
    (world, node, pick) => {
      // Which of two releases with mixed versions is older shows only once the data has been served with it.
      if (!world.floor?.positions.nb) return;
      whileStopped(world, node, () => {
        node.installed = releaseOf(pick);
      });
    },
  ),
  wipe: kind(
    1,
    (name) => `${name} goes into standby, and returns with an empty disk`,
    (world, node) => {
      whileStopped(world, node, () => wipe(world, node));
    },
  ),
  mend: kind(3, () => 'every node returns, the network is mended and the move is cleared', mendAll),
  powerCut: kind(3, (name) => `${name} loses power`, cutPower),
  reboot: kind(
    3,
    (name) => `${name} is reset, or switched on`,
    (world, node) => {
      cutPower(world, node);
      boot(world, node);
    },
  ),
  deadDisk: kind(
    1,
    (name) => `${name} loses power and its disk`,
    (world, node) => {
      cutPower(world, node);
      wipe(world, node);
    },
  ),
  blackout: kind(
    1,
    (name) => `all nodes lose power, and all but ${name} return`,
    (world, node) => {
      for (const each of world.nodes) cutPower(world, each);
      for (const each of world.nodes) if (each !== node) boot(world, each);
    },
  ),
  killServer: kind(
    3,
    (name, pick) => `the ${keyOf(pick)} server of ${name} is killed`,
    (_, node, pick) => {
      databaseOf(node, keyOf(pick)).server = undefined;
    },
  ),
  killAgent: kind(
    1,
    (name) => `northd and the agent's action on ${name} are killed`,
    (world, node) => {
      node.northd = false;
      if (node.task?.operation === 'stop') cutPower(world, node);
      else endTask(world, node, 'killed');
    },
  ),
  partition: kind(
    2,
    (name) => `${name} is cut off from the cluster`,
    (world, node) => {
      const minority = world.nodes.filter(({ isolated, powered }) => isolated && powered).length + 1;
      if (node.powered && minority <= world.nodes.length / 2) node.isolated = true;
    },
  ),
  cut: kind(
    5,
    (name, pick) =>
      `replication is cut or mended between ${name} and ${pick % 3 === 2 ? 'the next node' : 'all others'}`,
    (world, node, pick) => {
      const names = world.nodes.map(({ name }) => name);
      const others =
        pick % 3 === 2 ? [names[(names.indexOf(node.name) + 1) % names.length] as string] : names;
      node.cutFrom = node.cutFrom.length > 0 ? [] : others;
    },
  ),
  dropSessions: kind(
    1,
    (name) => `the replication sessions of ${name} drop`,
    (_, node) => {
      for (const { server } of node.databases) if (server) server.session = undefined;
    },
  ),
  turnWritable: kind(
    1,
    (name, pick) => `the ${keyOf(pick)} server of ${name} turns writable`,
    (_, node, pick) => {
      const database = databaseOf(node, keyOf(pick));
      if (database.server?.source === undefined) return;
      pointAt(database, undefined);
      database.server.writable = true;
    },
  ),
  stall: kind(
    1,
    (name, pick) => `${name} answers no peer for ${pick + 3} rounds`,
    (_, node, pick) => {
      node.stalled = pick + 3;
    },
  ),
  lateAttributes: kind(
    2,
    (name, pick) => `the attributes of ${name} are held up for ${pick + 3} rounds`,
    (_, node, pick) => {
      node.lagging = pick + 3;
    },
  ),
  lostNotifications: kind(
    2,
    (name) => `${name} gets no more notifications`,
    (_, node) => {
      node.deaf = true;
    },
  ),
};
