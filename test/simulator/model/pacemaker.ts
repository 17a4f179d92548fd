import { MASTER_SCORE } from '../../../agents/lib/protocol/successor';
import { Ocf } from '../../../agents/ocf/exit-codes';
import { launch, notify } from '../launcher';
import { cibOf, hasQuorum } from './cib';
import { Disk } from './disk';
import { replicate } from './ovsdb';
import { EPOCH, type Node, type World } from './world';

export type Operation = 'probe' | 'monitor' | 'start' | 'stop' | 'promote' | 'demote';

export const MONITOR_MILLISECONDS = 10_000;
/** Until Corosync gives up on a node. */
const TOKEN_MILLISECONDS = 2000;
/** No Pacemaker is back sooner after it has left. */
const RESTART_MILLISECONDS = 1000;

/** Two nodes have `wait_for_all`: one alone keeps quorum, but never gains it. */
function countVotes(world: World): void {
  const { nodes } = world;
  const votes = nodes.filter((node) => node.votes).length;
  world.quorate = votes > nodes.length / 2 || (nodes.length === 2 && votes === 1 && world.quorate);
  if (!world.quorate) world.ledger.excuseCrash();
  replan(world);
}

function forget(node: Node): void {
  Object.assign(node, {
    role: 'unknown',
    operation: undefined,
    failed: false,
    banned: false,
    leftPromoted: false,
  });
  Object.assign(node, {
    lastFailure: undefined,
    failedPromotes: undefined,
    attributes: {},
    attributesDue: 0,
    ownCib: undefined,
  });
}

function noticeLosses(world: World): void {
  for (const node of world.nodes) {
    if (!node.votes || (node.powered && !node.isolated)) continue;
    node.votes = false;
    if (node.membership === 'online') node.membership = 'unclean';
    if (node.powered) node.ownCib = world.cib;
    world.note(node, 'left-the-ring');
  }
  countVotes(world);
}

function fallSilent(world: World): void {
  world.faultsEnd = Math.max(world.faultsEnd, world.now + TOKEN_MILLISECONDS);
  world.scheduler.after(TOKEN_MILLISECONDS, () => noticeLosses(world));
}

export function isolate(world: World, node: Node): void {
  world.ledger.noteIsolation(node);
  node.isolated = true;
  fallSilent(world);
}

export function cutPower(world: World, node: Node): void {
  if (!node.powered) return;
  Object.assign(node, { powered: false, hasVip: false, operation: undefined, trap: undefined });
  node.attributes = { ...node.attributes };
  for (const process of node.processes) process.kill();
  node.memory = new Disk();
  world.ledger.notePowerCut(node, () => node.disk.losePower(world.dice));
  world.note(node, 'power-cut');
  if (node.votes) fallSilent(world);
}

/** Boots the node, or starts Pacemaker there. */
export function join(world: World, node: Node): void {
  node.stopping = undefined;
  if (node.powered && node.membership !== 'offline') return;
  const due = node.left + RESTART_MILLISECONDS;
  if (node.powered && world.now < due) {
    world.faultsEnd = Math.max(world.faultsEnd, due);
    world.scheduler.after(due - world.now, () => node.powered && !node.stopping && join(world, node));
    return;
  }
  if (!node.powered) noticeLosses(world);
  forget(node);
  if (!node.powered) Object.assign(node, { role: 'stopped', powered: true, isolated: false });
  Object.assign(node, { membership: 'online', votes: true });
  world.note(node, 'joined');
  countVotes(world);
  replicate(world);
}

/** The node's history stays in the CIB until it joins again, or is fenced. */
function leave(world: World, node: Node): void {
  const { lastFailure, role } = node;
  forget(node);
  node.left = world.now;
  node.leftPromoted = role === 'promoted';
  for (const server of node.servers.values()) server.wasLeftRunning = true;
  Object.assign(node, { lastFailure, membership: 'offline', votes: node.stopping === 'pacemaker' });
  world.note(node, 'left');
  countVotes(world);
}

function fence(world: World, node: Node): void {
  cutPower(world, node);
  forget(node);
  node.membership = 'offline';
  world.note(node, 'fenced');
}

export function recordFailure(world: World, node: Node, failure: NonNullable<Node['lastFailure']>): void {
  const isDegraded = failure.exit === Ocf.degraded;
  if (isDegraded && node.lastFailure?.exit === Ocf.degraded) return;
  node.lastFailure = { ...failure, reason: failure.reason.slice(0, 128) };
  node.failed ||= !isDegraded;
  if (failure.action === 'promote')
    node.failedPromotes = { count: (node.failedPromotes?.count ?? 0) + 1, time: EPOCH + world.now };
  world.note(node, isDegraded ? 'degraded' : `${failure.action}-failed`, failure.reason);
  replan(world);
}

const ROLE_AFTER = {
  start: 'unpromoted',
  stop: 'stopped',
  promote: 'promoted',
  demote: 'unpromoted',
} as const;

function finishMonitor(world: World, node: Node, kind: Operation, exit: Ocf, reason: string): void {
  const isPromoted = exit === Ocf.runningPromoted || exit === Ocf.failedPromoted;
  const role = isPromoted ? 'promoted' : exit === Ocf.notRunning ? 'stopped' : 'unpromoted';
  const isWell = exit === Ocf.success || exit === Ocf.runningPromoted || exit === Ocf.notRunning;
  if (!isWell || (kind === 'monitor' && role !== node.role))
    recordFailure(world, node, { action: kind, exit, reason });
  if (kind === 'probe' || isPromoted) node.role = role;
}

function finish(world: World, node: Node, kind: Operation, exit: Ocf, reason: string): void {
  node.operation = undefined;
  replan(world);
  if (kind === 'monitor' || kind === 'probe') {
    finishMonitor(world, node, kind, exit, reason);
    return;
  }
  node.role = ROLE_AFTER[kind];
  if (exit !== Ocf.success) recordFailure(world, node, { action: kind, exit, reason });
  else world.note(node, kind);
  if (kind === 'start' && exit !== Ocf.success) node.banned = true;
  if (kind === 'stop' && exit !== Ocf.success) cutPower(world, node);
  if (kind === 'stop') node.failed = false;
  if (kind !== 'demote')
    for (const each of world.nodes) if (isWatched(each) && !each.deaf) notify(world, each);
  // After an abort, a first monitor may come before the rest of the transition.
  node.awaitsMonitor = kind !== 'stop' && kind !== 'start' && (!!world.shape.calm || !world.dice.oneIn(3));
  if (kind !== 'stop' && !node.awaitsMonitor)
    world.scheduler.after(world.dice.between(20, 120), () => monitor(world, node));
}

function begin(world: World, node: Node, kind: Operation, hasSuccessor = false): void {
  const operation = (node.operation = { kind, hasSuccessor });
  if (kind !== 'monitor') world.note(node, `${kind}-begun`);
  const began = world.now;
  launch(world, node, kind, (exit, reason) => {
    if (kind === 'monitor' && world.now - began > 500)
      world.seen.add(world.now - began > 4000 ? 'monitor-waited' : 'monitor-slow');
    if (node.operation === operation) finish(world, node, kind, exit, reason);
  });
}

const isWatched = ({ powered, membership, maintenance, role }: Node) =>
  powered && membership !== 'offline' && !maintenance && (role === 'promoted' || role === 'unpromoted');

export function monitor(world: World, node: Node): void {
  if (isWatched(node) && !node.operation && !node.failed && !node.awaitsMonitor)
    begin(world, node, 'monitor');
}

/** A move overrides any score but -INFINITY, even a missing one. */
function priorityOf(world: World, node: Node): number {
  const { score } = node.attributes;
  const isUnder = (kind: string) =>
    cibOf(world, node).constraints.some(
      (each) => each.kind === kind && each.node === node.name && (each.expires ?? 0) > EPOCH + world.now,
    );
  if (score === '-INFINITY' || (score === MASTER_SCORE && isUnder('hand-over-from'))) return -Infinity;
  if (node === world.preferred) return Infinity;
  return score === undefined ? -1 : Number(score) + (isUnder('hand-over-to') ? 100_000 : 0);
}

/** A tie keeps the incumbent. */
function choosePromoted(world: World, candidates: Node[]): Node | undefined {
  let chosen: Node | undefined;
  for (const node of candidates) {
    const [priority, best] = [priorityOf(world, node), chosen ? priorityOf(world, chosen) : -1];
    if (priority >= 0 && (priority > best || (priority === best && node.role === 'promoted'))) chosen = node;
  }
  return chosen;
}

/** The next phase of one partition's transition. Any change aborts a transition, so each phase is planned anew. */
function plan(world: World, nodes: Node[]): void {
  if (nodes.some(({ powered, operation }) => !powered || (operation && operation.kind !== 'monitor'))) return;
  const managed = nodes.filter(({ maintenance }) => !maintenance);
  const wanted = managed.filter(
    (node) => hasQuorum(world, node) && !node.standby && !node.stopping && !node.banned,
  );
  const chosen =
    nodes.find(({ maintenance, role }) => maintenance && role === 'promoted') ??
    choosePromoted(world, wanted);
  const phases: [Operation, Node[]][] = [
    ['probe', nodes.filter(({ role }) => role === 'unknown')],
    ['demote', managed.filter((node) => node.role === 'promoted' && (node.failed || node !== chosen))],
    ['stop', managed.filter((node) => node.role !== 'stopped' && (node.failed || !wanted.includes(node)))],
    ['start', wanted.filter(({ role }) => role === 'stopped')],
    ['promote', wanted.filter((node) => node === chosen && node.role === 'unpromoted')],
  ];
  for (const node of managed) {
    const hasVip = node === chosen && node.role === 'promoted' && !node.failed;
    if (hasVip !== node.hasVip) world.note(node, hasVip ? 'vip-started' : 'vip-stopped');
    node.hasVip = hasVip;
  }
  const [kind, targets] = phases.find(([, some]) => some.length > 0) ?? [];
  const stops = phases.some(([each, some]) => each === 'stop' && some.length > 0);
  for (const node of targets ?? [])
    if (!node.operation) begin(world, node, kind!, chosen !== undefined && chosen !== node && !stops);
  for (const node of kind ? [] : nodes.filter(({ awaitsMonitor }) => awaitsMonitor)) {
    node.awaitsMonitor = false;
    monitor(world, node);
  }
  // A node that is shutting down need not wait for the rest of the transition.
  const isDone = ({ role, operation }: Node) =>
    !kind || (role === 'stopped' && !operation && world.dice.oneIn(2));
  const leaving = nodes.find((node) => node.stopping && !node.ownCib && isDone(node));
  if (leaving) leave(world, leaving);
}

/** Has Pacemaker look at the cluster in a moment. */
export function replan(world: World): void {
  if (world.planning) return;
  world.planning = true;
  world.scheduler.after(world.dice.between(10, 60), () => {
    world.planning = false;
    const unclean = world.nodes.filter(({ membership }) => membership === 'unclean');
    // A minority stops what it runs, in a race with its own fencing. Of two nodes, the loser of the race runs on.
    for (const node of unclean) if (node.ownCib && !hasQuorum(world, node)) plan(world, [node]);
    if (world.quorate && unclean.length > 0) {
      for (const node of unclean) if (world.dice.oneIn(node.powered ? 30 : 5)) fence(world, node);
      replan(world);
    } else
      plan(
        world,
        world.nodes.filter(({ membership }) => membership === 'online'),
      );
  });
}
