import { addClaim } from '../../agents/lib/protocol/claim-rank';
import { WATCHER_ACTION } from '../../agents/ocf/watcher';
import { commandsKey } from '../../schemas/command-history';
import { addEvents, COMMANDS_KEPT, History } from '../../schemas/history';
import { laggingKey } from '../../schemas/lagging';
import { readRecord, valueOf } from '../../schemas/record';
import { hashSchemas } from '../../schemas/schema-consent';
import { updateKey } from '../../schemas/update-record';
import { findServing } from './invariants';
import { previousFileOf } from './ledger';
import {
  changeCib,
  FLOOR_KEY,
  readBoard,
  readCibView,
  storeClaims,
  storeRecord,
  writeAttributes,
} from './model/cib';
import { Disk, stateOf } from './model/disk';
import { replicate } from './model/ovsdb';
import { cutPower, isolate, join, replan } from './model/pacemaker';
import { findDaemon, listDaemons } from './model/process';
import { KEYS, LAST_RELEASE, schemaOf } from './model/releases';
import { DATA_FOLDER, EPOCH, fileOf, type Node, RESOURCE, type World } from './model/world';
import { passTime } from './pass-time';
import { TRAP_EFFECTS } from './ports/calls';

interface Kind {
  weight: number;
  /** `pick` is a small number that chooses among the event's variants. */
  describe: (name: string, pick: number) => string;
  apply: (world: World, node: Node, pick: number) => unknown;
}

const kind = (weight: number, describe: Kind['describe'], apply: Kind['apply']): Kind => ({
  weight,
  describe,
  apply,
});

const among = <T>(choices: readonly T[], pick: number) => choices[pick % choices.length]!;
const keyOf = (pick: number) => among(KEYS, pick);
const releaseOf = (pick: number) => (pick + 2) % (LAST_RELEASE + 1);
const secondsOf = (pick: number) => among([0.3, 1, 3, 5, 12], pick);

const isStopped = (node: Node) => !node.powered || (node.role === 'stopped' && !node.operation);

/** Fencing does not reach a member that Pacemaker has left running. */
const hasOrphan = ({ nodes }: World) => nodes.some(({ maintenance, stopping }) => maintenance && stopping);

async function whileStopped(world: World, node: Node, change: () => void): Promise<void> {
  node.standby = true;
  replan(world);
  await passTime(world, 15_000, () => isStopped(node));
  if (isStopped(node)) change();
  node.standby = false;
}

function wipe(world: World, node: Node): void {
  node.disk = new Disk();
  world.ledger.noteDestruction(node);
}

/** Damage in the last record cannot be told from a torn tail, so a good one follows. */
function rot(world: World, node: Node, key: string): void {
  const inodes = [fileOf(key), previousFileOf(key)].flatMap((path) => {
    const found = node.disk.files.get(path);
    return found && found.states.length >= 3 ? found : [];
  });
  const inode = inodes.length > 1 ? world.dice.pick(inodes) : inodes[0];
  if (!inode) return;
  const last = inode.states.length - 2;
  inode.readable = Math.min(
    inode.readable ?? last,
    world.dice.between(world.dice.oneIn(3) ? 1 : Math.max(1, last - 2), last),
  );
  world.ledger.noteDestruction(node);
}

/** Every change by an operator lengthens the list of commands. */
function noteCommand(world: World, what: string): void {
  const name = commandsKey(RESOURCE);
  const event = {
    time: new Date(EPOCH + world.now).toISOString(),
    node: 'a',
    who: 'root',
    what,
    why: '',
    result: '',
  };
  storeRecord(
    world,
    undefined,
    name,
    addEvents(valueOf(readRecord(History, world.cib.records[name])), [event], COMMANDS_KEPT),
  );
}

export function releaseClaims(world: World): void {
  if (readBoard(world).claims.length === 0) return;
  storeClaims(world, undefined, []);
  noteCommand(world, 'release');
}

export function salvage(world: World, { name, role, attributes: { report } }: Node): void {
  const { floor = { format: 1, term: 0, positions: {}, holders: [] } } = readCibView(world);
  if (!world.quorate || role !== 'unpromoted' || report?.role !== 'backup' || findServing(world)) return;
  if (world.nodes.some((each) => each.role === 'promoted' || each.operation?.kind === 'promote')) return;
  const positions = Object.entries(report.databases).flatMap(([key, { position }]) =>
    position ? [[key, position]] : [],
  );
  storeRecord(world, undefined, FLOOR_KEY, {
    ...floor,
    salvage: { node: name, by: 'root', positions: Object.fromEntries(positions) },
  });
  noteCommand(world, 'salvage');
  world.ledger.excuseAll();
  world.note(undefined, 'salvage', name);
}

/** Whether each node's own copy of the records has the CIB's floor, and its lists of those that lag. */
function areRecordsKept({ nodes, cib }: World): boolean {
  const names = [FLOOR_KEY, ...nodes.map(({ name }) => laggingKey(RESOURCE, name))];
  return nodes.every(({ disk }) => {
    const inode = disk.files.get(`${DATA_FOLDER}/baton/nb.db.records.json`);
    const kept = inode && JSON.parse(stateOf(inode) as string).records;
    return kept && names.every((name) => kept[name] === cib.records[name]);
  });
}

function replaceCib(world: World, cib: Partial<World['cib']>): void {
  if (hasOrphan(world)) return;
  if (!areRecordsKept(world)) world.ledger.excuseAll();
  world.ledger.liftBounds();
  world.ledger.wasRewound = true;
  changeCib(world, undefined, cib);
}

export const UPDATE_KEY = updateKey(RESOURCE);

const AHEAD = ['convert ahead and take over', 'convert ahead', 'bypass'] as const;

function withdrawAhead(world: World): void {
  if (world.cib.records[UPDATE_KEY]) storeRecord(world, undefined, UPDATE_KEY, undefined);
}

/** As an update does just before its hand-over, but whatever state the other members are in. */
async function convertAhead(world: World, target: Node, how: (typeof AHEAD)[number]): Promise<void> {
  const master = findServing(world);
  const live = Math.max(...KEYS.map((key) => master?.servers.get(key)?.data.release ?? LAST_RELEASE));
  if (live === LAST_RELEASE) return;
  const node = target === master ? among(world.nodes, world.nodes.indexOf(target) + 1) : target;
  await whileStopped(world, node, () => (node.installed = live + 1));
  replan(world);
  const isInSync = () => node.attributes.report?.sync === 'in-sync';
  await passTime(world, 10_000, isInSync);
  const [from, to] = [live, how === 'bypass' ? live : live + 1].map((release) =>
    hashSchemas(KEYS.map((key) => [key, schemaOf(release, key)])),
  );
  const ahead = { node: node.name, from, to, until: EPOCH + world.now + 600_000 };
  storeRecord(world, undefined, UPDATE_KEY, { format: 1, ahead });
  if (how !== 'convert ahead and take over') return;
  await passTime(world, 10_000, () => isInSync() && node.attributes.report?.ahead === true);
  world.preferred = node;
}

export function mendAll(world: World): void {
  withdrawAhead(world);
  world.preferred = world.conversions = undefined;
  for (const node of world.nodes) if (node.isolated) cutPower(world, node);
  for (const node of world.nodes) {
    Object.assign(node, { cutFrom: [], standby: false, deaf: false, brokenTools: undefined, space: 'ample' });
    Object.assign(node, { trap: undefined, brokenPromote: false, banned: false, maintenance: false });
    join(world, node);
  }
}

export const EVENTS = {
  move: kind(
    4,
    (name) => `the master is moved to ${name}`,
    (world, node) => (world.preferred = node),
  ),
  claim: kind(
    3,
    (name, pick) =>
      `a claim asks for a ${among(['switchover', 'hold'], pick)} ${pick % 4 < 2 ? 'from' : 'to'} ${name}`,
    (world, { name }, pick) => {
      const what = among(['switchover', 'hold'] as const, pick);
      const wish = { name: what, kind: what, [pick % 4 < 2 ? 'from' : 'to']: name };
      storeClaims(world, undefined, addClaim(readBoard(world), wish, { by: 'root' }));
      noteCommand(world, what);
    },
  ),
  standby: kind(
    4,
    (name) => `${name} goes into or out of standby`,
    (_, node) => (node.standby = !node.standby),
  ),
  update: kind(
    5,
    (name, pick) => `${name} goes into standby, gets release ${releaseOf(pick)} and returns`,
    (world, node, pick) => whileStopped(world, node, () => (node.installed = releaseOf(pick))),
  ),
  convertAhead: kind(
    4,
    (name, pick) =>
      `${name}, or the next if that is the master, gets the next release and is asked to ${among(AHEAD, pick)}`,
    (world, node, pick) => convertAhead(world, node, among(AHEAD, pick)),
  ),
  abortUpdate: kind(1, () => 'the update is aborted', withdrawAhead),
  stopPacemaker: kind(
    2,
    (name, pick) => `Pacemaker is stopped on ${name}${pick % 2 ? ', and Corosync too' : ''}`,
    (_, node, pick) => (node.stopping ??= pick % 2 ? 'both' : 'pacemaker'),
  ),
  maintenance: kind(
    2,
    (name, pick) => `${name} goes into maintenance${pick % 3 ? ', and Pacemaker is stopped there' : ''}`,
    (world, node, pick) => {
      if (world.nodes.some((each) => each.operation ?? each.stopping)) return;
      world.ledger.liftBounds();
      node.maintenance = true;
      if (pick % 3) node.stopping = pick % 3 === 1 ? 'both' : 'pacemaker';
    },
  ),
  reseed: kind(
    1,
    (name) => `${name} is asked for a fresh copy`,
    (world, node) => node.role === 'unpromoted' && writeAttributes(world, node, { reseed: true }),
  ),
  salvage: kind(1, (name) => `${name} is salvaged, if there is no master`, salvage),
  mend: kind(3, () => 'every fault is mended, and every node returns', mendAll),

  powerCut: kind(4, (name) => `${name} loses power`, cutPower),
  reboot: kind(
    3,
    (name) => `${name} is reset, or switched on`,
    (world, node) => {
      cutPower(world, node);
      join(world, node);
    },
  ),
  blackout: kind(
    1,
    (name) => `all nodes lose power, and all but ${name} return`,
    (world, node) => {
      for (const each of world.nodes) cutPower(world, each);
      for (const each of world.nodes) if (each !== node) join(world, each);
    },
  ),
  partition: kind(
    3,
    (name) => `${name} is cut off from the other nodes`,
    (world, node) => {
      const minority = world.nodes.filter(({ isolated, powered }) => isolated && powered).length + 1;
      if (node.powered && node.votes && minority <= world.nodes.length / 2) isolate(world, node);
    },
  ),
  cut: kind(
    6,
    (name, pick) =>
      `replication is cut or mended between ${name} and ${pick % 3 === 2 ? 'the next node' : 'all others'}`,
    (world, node, pick) => {
      const names = world.nodes.map(({ name }) => name);
      const others = pick % 3 === 2 ? [among(names, names.indexOf(node.name) + 1)] : names;
      node.cutFrom = node.cutFrom.length > 0 ? [] : others;
    },
  ),
  dropSessions: kind(
    1,
    (name) => `the replication sessions of ${name} drop`,
    (_, { servers }) => servers.forEach((server) => (server.stream &&= { ...server.stream, listener: {} })),
  ),

  killServer: kind(
    3,
    (name, pick) => `the ${keyOf(pick)} server of ${name} is killed`,
    (world, node, pick) => {
      world.ledger.excuseCrash(node);
      node.servers.get(keyOf(pick))?.kill();
    },
  ),
  freezeServer: kind(
    2,
    (name, pick) => `the ${keyOf(pick)} server of ${name} freezes for ${secondsOf(pick)} s`,
    (world, node, pick) => {
      const server = node.servers.get(keyOf(pick));
      if (!server) return;
      world.ledger.excuseCrash(node);
      server.frozenUntil = world.now + secondsOf(pick) * 1000;
      world.faultsEnd = Math.max(world.faultsEnd, server.frozenUntil);
    },
  ),
  killNorthd: kind(
    1,
    (name) => `northd on ${name} is killed`,
    (_, node) => findDaemon(node, 'companion')?.kill(),
  ),
  killWatcher: kind(
    1,
    (name) => `the watcher of ${name} is killed`,
    (world, node) => {
      world.ledger.noteTrap(node, node.operation?.kind !== 'demote');
      // One that has been replaced lingers, and comes first.
      for (const watcher of listDaemons(node, WATCHER_ACTION)) watcher.kill();
    },
  ),
  trap: kind(
    2,
    (name, pick) => `one of the next calls of the agent on ${name} ${among(TRAP_EFFECTS, pick)}`,
    (world, node, pick) => {
      const onlyChanges = !world.dice.oneIn(4);
      const left = world.dice.roll(onlyChanges ? world.dice.pick([20, 60]) : 400);
      node.trap = { effect: among(TRAP_EFFECTS, pick), onlyChanges, left };
    },
  ),
  turnWritable: kind(
    1,
    (name, pick) => `the ${keyOf(pick)} server of ${name} turns writable`,
    (_, node, pick) => node.servers.get(keyOf(pick))?.source && node.servers.get(keyOf(pick))?.makeWritable(),
  ),
  erasePosition: kind(
    1,
    (name, pick) => `a client of ${name} erases the position of ${keyOf(pick)}`,
    (world, node, pick) => {
      const server = node.servers.get(keyOf(pick));
      if (!server || node !== findServing(world) || node.space === 'full') return;
      world.ledger.mayWait = true;
      server.commit({ ...server.data, record: undefined });
    },
  ),
  breakConversions: kind(
    1,
    (_, pick) => `conversions ${among(['fail', 'come out empty'], pick)}`,
    (world, _, pick) => (world.conversions = among(['fail', 'come out empty'] as const, pick)),
  ),

  wipe: kind(
    1,
    (name) => `${name} goes into standby, and returns with an empty disk`,
    (world, node) => whileStopped(world, node, () => wipe(world, node)),
  ),
  deadDisk: kind(
    1,
    (name) => `${name} loses power and its disk`,
    (world, node) => {
      cutPower(world, node);
      wipe(world, node);
    },
  ),
  rot: kind(
    2,
    (name, pick) =>
      `${pick % 3 ? 'all nodes are' : `${name} is`} reset, and a byte of ${name}'s ${keyOf(pick)} file has rotted`,
    (world, node, pick) => {
      const struck = pick % 3 ? world.nodes : [node];
      for (const each of struck) cutPower(world, each);
      rot(world, node, keyOf(pick));
      for (const each of struck) join(world, each);
    },
  ),
  deleteFile: kind(
    1,
    (name, pick) => `the ${keyOf(pick)} file of ${name} is deleted`,
    (world, node, pick) => {
      node.disk.setNames([[fileOf(keyOf(pick)), undefined]]);
      node.disk.flushNames();
      world.ledger.noteDestruction(node);
    },
  ),
  fillDisk: kind(
    2,
    (name, pick) => `the disk of ${name} is ${pick % 3 ? 'full' : 'tight'}`,
    (world, node, pick) => {
      node.space = pick % 3 ? 'full' : 'tight';
      // Its master can write no seal.
      if (pick % 3) world.ledger.noteTrap(node, false);
    },
  ),

  breakTools: kind(
    3,
    (name, pick) => `${pick % 2 ? 'cibadmin fails' : "all of Pacemaker's tools fail"} on ${name}`,
    (world, node, pick) => {
      world.ledger.liftBounds();
      node.brokenTools = pick % 2 ? 'cibadmin' : 'all';
    },
  ),
  breakPromote: kind(
    1,
    (name) => `every promote fails on ${name}`,
    (_, node) => (node.brokenPromote = true),
  ),
  lateAttributes: kind(
    2,
    (name, pick) => `the attributes of ${name} are held up for ${secondsOf(pick % 3)} s`,
    (world, node, pick) => {
      world.ledger.liftBounds();
      node.attributesDue = Math.max(node.attributesDue, world.now + secondsOf(pick % 3) * 1000);
    },
  ),
  loseNotifications: kind(
    1,
    (name) => `${name} gets no more notifications`,
    (world, node) => {
      world.ledger.liftBounds();
      node.deaf = true;
    },
  ),
  rewindCib: kind(
    2,
    (_, pick) => `the CIB of ${1 + pick * 2} changes ago is put back`,
    (world, _, pick) => replaceCib(world, world.oldCibs.at(-1 - pick * 2) ?? {}),
  ),
  dropRecords: kind(
    1,
    () => "a new CIB lacks Baton's records",
    (world) => replaceCib(world, { records: {} }),
  ),
};

export type EventKind = keyof typeof EVENTS;

export async function applyEvent(world: World, what: EventKind, node: Node, pick: number): Promise<void> {
  world.changed = world.now;
  await EVENTS[what].apply(world, node, pick);
  world.changed = world.now;
  replan(world);
  replicate(world);
}
