import type { Floor } from '../../../schemas/floor';
import { formatPosition, type Position } from '../../../schemas/position';
import { findLagReporter } from './lag';
import type { Observed, Peer } from '../../lib/protocol/observed';
import { bestPeer, findMaster, findOrphanMaster, isRunning, namesOf, remoteOf } from './peers';
import {
  heldCopy,
  isAhead,
  positionOf,
  reaches,
  reportedPosition,
  samePosition,
} from '../../lib/protocol/positions';
import type { Reason } from '../../lib/protocol/step';

// Rule 6: no one is promoted behind a better copy, and a good copy is never refused.

/** `catchUp` gives, by database, the node to copy from before this member takes over. */
export type Fitness = { fit: true; catchUp: Record<string, string> } | ({ fit: false } & Reason);

interface Minimum {
  positions: Record<string, Position | undefined>;
  holders: string[];
}

export const DISK_FULL: Reason = { code: 'disk-full', why: "the databases' disk is full" };

export const FLOOR_UNREADABLE: Reason = {
  code: 'floor-unreadable',
  why: "the record of the floor is damaged, or a later Baton's",
};

export const RECORDS_REWOUND: Reason = {
  code: 'records-rewound',
  why: "the CIB lacks Baton's latest records, until they are restored from this node's copy",
};

const unfit = (code: string, why: string): Fitness => ({ fit: false, code, why });

interface Holding {
  node: string;
  key: string;
  position?: Position;
  unplaced?: boolean;
}

const holdsData = ({ position, unplaced }: Holding): boolean => position !== undefined || unplaced === true;

/**
 * Files from OVN's own agent have no positions, but every other one is a copy of its last master's. That
 * no longer holds if the last master lacks a database that another member has, or if there are positions
 * other than those of its own first promotion, cut short.
 */
function findStockSource({ stockMaster, floor }: Observed, copies: Holding[]): string | undefined {
  const own = copies.filter(({ node }) => node === stockMaster);
  const isWhole = copies
    .filter(holdsData)
    .every(({ key }) => own.some((it) => it.key === key && holdsData(it)));
  const isFirst = copies.every(
    ({ node, position }) => !position || (node === stockMaster && position.term <= (floor?.term ?? 0)),
  );
  return isWhole && isFirst ? stockMaster : undefined;
}

/** With no floor in the CIB, only the word of every member shows that no better copy exists. */
function findMinimumWithoutFloor(observed: Observed): Minimum | Fitness {
  const { node, databases, peers, stockMaster, cloneMax = Infinity } = observed;
  const running = peers.filter(isRunning);
  const silent = peers.filter((peer) => peer.eligible && !isRunning(peer));
  if (silent.length > 0 && running.length + 1 < cloneMax) {
    const names = silent.map((peer) =>
      peer.node === stockMaster ? `${peer.node} (the last master)` : peer.node,
    );
    return unfit('awaiting-members', `waiting for ${names.join(', ')} to start and say what data is there`);
  }

  const copies = databases.flatMap((database): Holding[] => {
    const { key } = database;
    const own = heldCopy(database);
    return [
      { node, key, position: positionOf(own), unplaced: own.kind === 'unplaced' && own.hasContent },
      ...running.map((peer) => ({ node: peer.node, key, ...peer.report?.databases[key] })),
    ];
  });
  const nodesOf = (some: Holding[]): string[] => [...new Set(some.map((copy) => copy.node))].sort();
  const placed = copies.filter(({ position }) => position);
  const histories = new Set(placed.map(({ position }) => position?.history));
  const owners = nodesOf(copies.filter(holdsData));

  if (histories.size === 1 && owners.length === nodesOf(placed).length) {
    const best = placed.filter(
      (a) => !placed.some((b) => a.key === b.key && isAhead(b.position, a.position)),
    );
    return {
      positions: Object.fromEntries(best.map(({ key, position }) => [key, position])),
      holders: nodesOf(best),
    };
  }
  // Even if it is banned, or beyond clone-max: the others may be empty, or long out of date.
  const absent = peers.find((peer) => peer.node === stockMaster && !isRunning(peer));
  if (absent) return unfit('awaiting-members', `waiting for ${absent.node}, the last master, to start`);
  if (owners.length > 1) {
    const source = findStockSource(observed, copies);
    if (source === undefined) return unfit('rival-copies', `${owners.join(', ')} hold unrelated data`);
    if (source === node) return { fit: true, catchUp: {} };
    return unfit('better-copy', `${source} was the last master under OVN's own agent`);
  }
  if (owners.every((owner) => owner === node)) return { fit: true, catchUp: {} };
  return unfit('no-data', `the only data is on ${owners.join(', ')}`);
}

/** A running backup that cannot be copied from, and is ahead of `within` in one database and behind in none. */
function findBetterUnreachable(peers: Peer[], within: Record<string, Position>): Peer | undefined {
  return peers.find(({ report, answer }) => {
    if (report?.role !== 'backup' || !answer || answer.kind === 'answered') return false;
    if (report.unfit?.code === 'damaged') return false;
    const pairs = Object.entries(within).map(([key, own]) => [reportedPosition(report, key), own] as const);
    return pairs.every((pair) => reaches(...pair)) && pairs.some((pair) => isAhead(...pair));
  });
}

/** The node that an operator has chosen, while it runs with the copies that the operator saw. */
export function findSalvaged({ node, databases, peers, floor }: Observed): string | undefined {
  if (!floor?.salvage) return undefined;
  const { node: chosen, positions } = floor.salvage;
  const peer = peers.find((each) => each.node === chosen);
  if (chosen !== node && peer?.report?.role !== 'backup') return undefined;
  const unchanged = databases.every((database) => {
    const held = peer ? reportedPosition(peer.report, database.key) : positionOf(heldCopy(database));
    return held === positions[database.key] || samePosition(held, positions[database.key]);
  });
  return unchanged ? chosen : undefined;
}

/**
 * A floor from a CIB of an earlier life: its holders are all here, and everyone holds another history. One database
 * is enough, since a half-dead master may have written the seal of the others over it.
 */
function isFloorAlien({ node, databases, peers }: Observed, floor: Floor): boolean {
  const present = [node, ...namesOf(peers.filter(isRunning))];
  if (present.length < 2 || !floor.holders.every((holder) => present.includes(holder))) return false;
  return databases.some((database) => {
    const mark = floor.positions[database.key];
    return [
      positionOf(heldCopy(database)),
      ...peers.filter(isRunning).map(({ report }) => reportedPosition(report, database.key)),
    ].every((position) => mark && position && position.history !== mark.history);
  });
}

/** Rule 2: to copy just some databases from a member that has converted ahead, or the other way round, would mix two sets. */
function findUnlikeSource({ databases, peers }: Observed, catchUp: Record<string, string>): Peer | undefined {
  const kept = databases.filter(({ key }) => !(key in catchUp));
  return peers.find(
    (peer) =>
      Object.values(catchUp).includes(peer.node) &&
      kept.some(({ key, live }) => remoteOf(peer, key)?.live.hash !== live.hash),
  );
}

function findMinimum(observed: Observed): Minimum | Fitness {
  const { floor } = observed;
  if (!floor || Object.keys(floor.positions).length === 0) return findMinimumWithoutFloor(observed);
  const agreed = isFloorAlien(observed, floor) ? findMinimumWithoutFloor(observed) : floor;
  if ('fit' in agreed) return floor;
  const higher = Object.entries(floor.positions).filter(([key, mark]) =>
    isAhead(mark, agreed.positions[key]),
  );
  if (higher.length === 0) return agreed;
  return { positions: { ...agreed.positions, ...Object.fromEntries(higher) }, holders: floor.holders };
}

export function judgeFitness(observed: Observed): Fitness {
  const { node, databases, peers, disk } = observed;
  if (disk === 'full') return { fit: false, ...DISK_FULL };
  if (observed.inquorate) return unfit('no-quorum', 'there is no quorum, so a better copy may exist');
  if (observed.floorRecord === 'unreadable') return { fit: false, ...FLOOR_UNREADABLE };
  if (observed.floorRecord === 'rewound') return { fit: false, ...RECORDS_REWOUND };
  const orphan = findOrphanMaster(peers);
  if (orphan) return unfit('rival-master', `${orphan.node} still serves as the master, with no Pacemaker`);
  const unheard = findMaster(observed) ? undefined : peers.find(({ last }) => last?.mayServe);
  if (unheard) {
    const why = `${unheard.node} may still serve as the master, until Pacemaker has probed or fenced it`;
    return unfit('rival-master', why);
  }
  const salvaged = findSalvaged(observed);
  if (salvaged === node) return { fit: true, catchUp: {} };
  if (salvaged !== undefined) return unfit('salvage-elsewhere', `an operator has chosen ${salvaged}`);
  const damaged = databases.find((database) => database.damaged);
  if (damaged)
    return unfit(
      'damaged',
      `the file of its ${damaged.key} was damaged, and lacks the writes after that place`,
    );
  const minimum = findMinimum(observed);
  if ('fit' in minimum) return minimum;
  const heldBy = `held by ${minimum.holders.join(', ') || 'no member'}`;

  const catchUp: Record<string, string> = {};
  const within: Record<string, Position> = {};
  for (const database of databases) {
    const { key } = database;
    const own = positionOf(heldCopy(database));
    const mark = minimum.positions[key];
    // A first promotion that was cut short may have placed only some of the databases.
    if (!mark) continue;
    if (!own) return unfit('no-data', `it has no copy of ${key} yet; one is ${heldBy}`);
    if (own.history !== mark.history) {
      return unfit('foreign-history', `its ${key} is from another history than the one ${heldBy}`);
    }
    const offered = (peer: Peer | undefined): Position | undefined => positionOf(remoteOf(peer, key)?.copy);
    const backups = peers.filter(({ answer }) => answer?.kind === 'answered' && !answer.isMaster);
    const source = bestPeer(
      backups.filter((peer) => isAhead(offered(peer), own)),
      key,
    );
    within[key] = offered(source) ?? own;
    if (!reaches(within[key], mark)) {
      return unfit(
        'below-floor',
        `its ${key} is at ${formatPosition(own)}, behind ${formatPosition(mark)} ${heldBy}`,
      );
    }
    const reporter = findLagReporter(observed, source?.node ?? node, within[key]);
    if (reporter !== undefined)
      return unfit('lagging', `the latest writes to ${key} on ${reporter} have not reached it`);
    if (source) catchUp[key] = source.node;
  }

  const unlike = findUnlikeSource(observed, catchUp);
  if (unlike) return unfit('better-copy', `${unlike.node} holds a better copy, on other schemas`);
  const better = findBetterUnreachable(peers, within);
  return better
    ? unfit('better-copy', `${better.node} holds a better copy and cannot be reached`)
    : { fit: true, catchUp };
}
