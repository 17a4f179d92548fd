import { samePosition, sameTerm } from '../../agents/lib/protocol/positions';
import { listWrites, previousFileOf } from './ledger';
import { readCibView } from './model/cib';
import { contentOf } from './model/disk';
import { takesWrites } from './model/ovsdb';
import { isOlder, KEYS } from './model/releases';
import { DATA_FOLDER, fileOf, type Node, type World } from './model/world';

// What must hold once the cluster is at rest. The ledger has what must hold at every moment.

export type Invariant =
  | 'two-masters'
  | 'cut-off-master'
  | 'write-lost'
  | 'write-after-seal'
  | 'term-reused'
  | 'not-left-behind'
  | 'copy-destroyed'
  | 'schema-moved-back'
  | 'loss-unreported'
  | 'client-deaf'
  | 'records-lost'
  | 'not-converged';

export class Violation extends Error {
  constructor(
    readonly invariant: Invariant,
    message: string,
  ) {
    super(`${invariant}: ${message}`);
  }
}

export const SET_ASIDE = `${DATA_FOLDER}/baton/set-aside/`;

export const findServing = ({ nodes }: World) =>
  nodes.find(({ servers }) => servers.size === KEYS.length && [...servers.values()].every(takesWrites));

const positionOn = ({ disk: { files } }: Node, key: string) =>
  (contentOf(files.get(fileOf(key)))?.record ?? contentOf(files.get(previousFileOf(key)))?.record)?.at;

/**
 * Whole, at the floor or beyond it, and not named as one that the last master's writes had stopped reaching. One
 * that is behind such a copy lacks at least as much.
 */
function isGood(world: World, node: Node): boolean {
  const { floor, lagging = {} } = readCibView(world);
  return KEYS.every((key) => {
    const [mark, at] = [floor?.positions[key], positionOn(node, key)];
    if (
      !mark ||
      at?.history !== mark.history ||
      node.disk.files.has(`${DATA_FOLDER}/baton/${key}.db.damaged`)
    )
      return false;
    const isAhead = (other = at) => sameTerm(other, at) && other.step > at.step && !other.sealed;
    const alike = world.nodes.filter(
      (each) => each === node || (each.role === 'unpromoted' && isAhead(positionOn(each, key))),
    );
    const isNamed = Object.values(lagging).some(
      (each) =>
        alike.some(({ name }) => each.nodes.includes(name)) &&
        (sameTerm(at, each.at) ? !at.sealed : at.term < each.at.term),
    );
    return !isNamed && (at.term > mark.term || (sameTerm(at, mark) && at.step >= mark.step));
  });
}

const listReasons = ({ nodes }: World) =>
  nodes.map(({ name, attributes }) => `${name}: ${attributes.report?.unfit?.why ?? 'fit'}`).join('; ');

/** With quorum, and nothing but absent nodes in the way: a good copy is never refused. */
export function checkAvailable(world: World): void {
  const isHindered = ({ cutFrom, maintenance, space }: Node) =>
    cutFrom.length > 0 || maintenance || space !== 'ample';
  if (!world.quorate || findServing(world) || world.nodes.some(isHindered)) return;
  const good = world.nodes.find(
    (node) => node.role === 'unpromoted' && node.membership === 'online' && isGood(world, node),
  );
  if (good)
    throw new Violation(
      'not-converged',
      `${good.name} has a good copy, and no one is promoted (${listReasons(world)})`,
    );
}

/** For a while, a backup takes the silence of a master that was busy for more of the same. Its followers wait with it. */
function isBearingSilence(first: Node, master: Node): boolean {
  const chain = new Set([first]);
  for (const { servers } of chain)
    for (const { source } of servers.values()) if (source && source !== master) chain.add(source);
  return [...chain].some(({ memory }) => [...memory.files.keys()].some((path) => path.includes('/busy-')));
}

/** A copy that lacks writes shows that by its position, whatever becomes of the CIB's list of those that lag. */
export function checkLeftBehind(world: World, master: Node): void {
  const named = readCibView(world).lagging?.[master.name]?.nodes ?? [];
  for (const [key, { data }] of master.servers) {
    for (const node of world.nodes) {
      const { name, disk, role, attributes } = node;
      // If its stop could not tell the cluster, the list is all that bars it.
      if (role === 'stopped' && attributes.report?.role === 'backup' && named.includes(name)) continue;
      if (isBearingSilence(node, master)) continue;
      const copy = contentOf(disk.files.get(fileOf(key)));
      if (copy && data.writes & ~copy.writes && samePosition(copy.record?.at, data.record?.at))
        throw new Violation(
          'not-left-behind',
          `${name} lacks writes to ${key}, and is at the master's position`,
        );
    }
  }
}

/** With every fault mended, only destroyed copies excuse the want of a master, and each member says why it waits. */
export function checkWaiting(world: World): void {
  if (!world.ledger.mayWait || !world.nodes.every(({ attributes }) => attributes.report?.unfit))
    throw new Violation('not-converged', `there is no master (${listReasons(world)})`);
}

function checkBackup(world: World, node: Node, master: Node): void {
  const isSame = KEYS.every((key) => {
    const [own, { data }] = [node.servers.get(key), master.servers.get(key)!];
    return (
      (world.shape.large ? own?.source !== undefined : own?.source === master) &&
      own?.data.writes === data.writes &&
      !isOlder(key, own.data.release, data.release) &&
      !isOlder(key, data.release, own.data.release)
    );
  });
  const { sync, unfit } = node.attributes.report ?? {};
  if (!isSame || sync !== 'in-sync' || unfit)
    throw new Violation(
      'not-converged',
      `${node.name} is no fit copy of ${master.name}, and reports ${unfit?.code ?? sync}`,
    );
}

/** Each write of this history that the master lacks, and that a set-aside file has, is in one that its member reports. */
function checkLossReported(world: World, node: Node, master: Node): void {
  for (const [key, { data }] of master.servers) {
    const suspects = node.attributes.report?.databases[key]?.suspects ?? [];
    let [kept, reported] = [0n, data.writes];
    for (const [path, inode] of node.disk.files) {
      const content =
        path.startsWith(SET_ASIDE) && path.endsWith(`-${key}.db`) ? contentOf(inode) : undefined;
      if (!content || content.record?.at.history !== data.record?.at.history) continue;
      // The file of a backup that turned writable is only named in the history, and a salvage may take a worse copy.
      if (world.seen.has('salvage') && !suspects.some(({ stamp }) => path.includes(stamp))) continue;
      kept |= content.writes;
      if (suspects.some(({ stamp, holds }) => path.includes(stamp) && holds !== 'nothing'))
        reported |= content.writes;
    }
    if (kept & ~reported)
      throw new Violation(
        'loss-unreported',
        `${node.name} keeps lost write ${listWrites(kept & ~reported)}, and does not say so`,
      );
  }
}

/** With every fault mended. */
export function checkConverged(world: World, master: Node): void {
  const backups = world.nodes.filter((node) => node !== master);
  for (const node of backups) checkBackup(world, node, master);
  if (
    world.shape.large &&
    backups.length === 2 &&
    !backups.some(({ attributes }) => attributes.report?.relayed)
  )
    throw new Violation('not-converged', `both backups follow ${master.name}`);
  if (!master.hasVip || world.cib.constraints.length > 0)
    throw new Violation('not-converged', `the hand-over to ${master.name} has not ended`);
  world.ledger.checkWipesKept();
  for (const node of world.nodes) checkLossReported(world, node, master);
}
