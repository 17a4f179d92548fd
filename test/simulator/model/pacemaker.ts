import { deliverAttributes } from './cib';
import { loseTail } from './ovsdb';
import { type Node, type Operation, record, roll, type World } from './world';

/** As many idle rounds as the background process lingers for. */
export const LINGER_ROUNDS = 4;

export function cutPower(world: World, node: Node): void {
  if (!node.powered) return;
  Object.assign(node, { powered: false, northd: false, task: undefined, awake: 0, inTransit: [] });
  for (const database of node.databases) {
    database.server = undefined;
    loseTail(world, node, database);
  }
  // What a power cut takes is not Baton's doing.
  world.stored = 0n;
  world.changes++;
}

/** Two nodes have `wait_for_all`: one alone keeps quorum, but never gains it. */
function countVotes(world: World): void {
  const votes = world.nodes.filter(({ membership }) => membership === 'online').length;
  world.quorate =
    votes > world.nodes.length / 2 || (world.nodes.length === 2 && votes === 1 && world.quorate);
}

const isLost = (node: Node) => node.membership === 'online' && (!node.powered || node.isolated);

function noticeLosses(world: World): void {
  for (const node of world.nodes.filter(isLost)) {
    node.membership = 'unclean';
    if (!node.powered) node.attributes = {};
    record(world, node, 'left-the-cluster');
  }
  countVotes(world);
}

function forgetInstance(node: Node): void {
  Object.assign(node, { role: 'stopped', failed: false, operation: undefined, attributes: {} });
}

export function boot(world: World, node: Node): void {
  if (node.powered) return;
  noticeLosses(world);
  // No attribute is as late as a whole boot.
  for (const other of world.nodes) deliverAttributes(world, other);
  forgetInstance(node);
  Object.assign(node, { powered: true, isolated: false, membership: 'online' });
  countVotes(world);
  record(world, node, 'booted');
}

function notify(world: World): void {
  for (const node of world.nodes) {
    if (node.powered && !node.deaf && !node.isolated && node.role !== 'stopped') node.awake = LINGER_ROUNDS;
  }
}

export function finishOperation(world: World, node: Node, operation: Operation, failure?: string): void {
  node.role = ({ start: 'unpromoted', stop: 'stopped', promote: 'promoted', demote: 'unpromoted' } as const)[
    operation
  ];
  node.failed = failure !== undefined || (node.failed && operation !== 'stop');
  node.operation = undefined;
  world.notifying = true;
  record(world, node, failure === undefined ? operation : `${operation}-failed`, failure);
  notify(world);
}

/** A move overrides any score but -INFINITY, even a missing one. */
function priorityOf(world: World, { name, attributes: { score } }: Node): number {
  if (score === '-INFINITY') return -Infinity;
  return name === world.preferred ? Infinity : Number(score ?? -1);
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

/** The next phase of a transition: demote, stop, start, promote. Any change aborts one, so each is planned anew. */
function plan(world: World, nodes: Node[], quorate: boolean): [Operation, Node[]] | undefined {
  const wanted = nodes.filter(({ standby }) => quorate && !standby);
  const chosen = choosePromoted(world, wanted);
  const phases: [Operation, (node: Node) => boolean][] = [
    ['demote', (node) => node.role === 'promoted' && (node.failed || node !== chosen)],
    ['stop', (node) => node.role !== 'stopped' && (node.failed || !wanted.includes(node))],
    ['start', (node) => node.role === 'stopped' && wanted.includes(node)],
    ['promote', (node) => node.role === 'unpromoted' && node === chosen],
  ];
  const phase = phases.find(([, applies]) => nodes.some(applies));
  return phase && [phase[0], nodes.filter(phase[1])];
}

function schedule(world: World, nodes: Node[], quorate: boolean): boolean {
  if (nodes.some(({ operation }) => operation)) return true;
  const [operation, targets] = plan(world, nodes, quorate) ?? [];
  for (const node of targets ?? []) node.operation = operation;
  if (operation) notify(world);
  return operation !== undefined;
}

function fence(world: World, node: Node): void {
  if (world.rules.fencing) cutPower(world, node);
  forgetInstance(node);
  node.membership = 'offline';
  record(world, node, 'fenced');
}

/** One round of Pacemaker. Says whether it has work in hand. */
export function runPacemaker(world: World): boolean {
  if (world.nodes.some(isLost) && roll(world, 3) === 0) noticeLosses(world);
  if (world.notifying) {
    world.notifying = false;
    return true;
  }
  const unclean = world.nodes.filter(({ membership }) => membership === 'unclean');
  // The minority stops what it runs, in a race with its own fencing. Of two nodes, the loser of the race runs on.
  const minority = unclean.filter(({ powered }) => powered);
  const stopping =
    minority.length > 0 && (world.nodes.length > 2 || !world.quorate) && schedule(world, minority, false);
  if (world.quorate && unclean.length > 0) {
    for (const node of unclean) if (roll(world, node.powered ? 6 : 2) === 0) fence(world, node);
    return true;
  }
  const online = world.nodes.filter(({ membership }) => membership === 'online');
  return schedule(world, online, world.quorate) || stopping || world.nodes.some(isLost);
}
