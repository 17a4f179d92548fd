import { applyEvent, type EventKind, EVENTS, releaseClaims, salvage, UPDATE_KEY } from './events';
import {
  checkConverged,
  checkWaiting,
  findServing,
  type Invariant,
  SET_ASIDE,
  Violation,
} from './invariants';
import { readBoard } from './model/cib';
import { writeAsClient } from './model/ovsdb';
import { monitor, MONITOR_MILLISECONDS, replan } from './model/pacemaker';
import { type Node, type Shape, World } from './model/world';
import { comeToRest, passTime } from './pass-time';
import { Dice } from './scheduler';

export interface Event {
  kind: EventKind;
  /** Counted from the master, since most of the danger is there. */
  target: number;
  pick: number;
  /** In a written history: what the cluster must do first, in this order, as `World.note` names it. */
  awaits?: string[];
  /** Milliseconds until the next event, in which clients write. */
  pause: number;
  /** Whether the cluster then comes to rest first. */
  rests: boolean;
  /** Seeds all that follows, so that the other events can be left out. */
  dice: number;
}

/** Faults, and then the cluster must converge. */
export type History = Event[];

/** One cluster's histories. Each begins where the last has ended, since a first start costs as much as a history. */
export interface Run extends Shape {
  /** Whether the events begin at the very first start. */
  firstStart: boolean;
  histories: History[];
}

export const HISTORIES_PER_RUN = 10;

const WEIGHTED = Object.entries(EVENTS).flatMap(([name, { weight }]) =>
  Array<EventKind>(weight).fill(name as EventKind),
);

function drawHistory(dice: Dice, focus?: EventKind[]): History {
  // A history draws on few kinds, so that those which harm only together or twice do meet.
  const kinds = focus ?? Array.from({ length: dice.between(2, 5) }, () => dice.pick(WEIGHTED));
  const draw = (kind: EventKind, pause: number, rests: boolean): Event => ({
    kind,
    target: dice.oneIn(2) ? 0 : dice.roll(5),
    pick: dice.roll(12),
    pause,
    rests,
    dice: dice.roll(2 ** 31),
  });
  return Array.from({ length: dice.between(1, 5) }).flatMap(() => [
    ...(dice.oneIn(5) ? [draw('trap', 0, false)] : []),
    draw(dice.pick(kinds), dice.roll(dice.pick([1, 300, 1000, 4000])), dice.oneIn(4)),
  ]);
}

/** With a `focus`, its histories draw on those kinds of event alone. */
export function drawRun(seed: number, focus?: EventKind[]): Run {
  const dice = new Dice(Math.imul(seed, 0x9e3779b1));
  return {
    size: dice.pick([2, 2, 2, 3, 3, 3, 3, 3, 3, 5]),
    large: dice.oneIn(5),
    firstStart: dice.oneIn(2),
    histories: Array.from({ length: HISTORIES_PER_RUN }, () => drawHistory(dice, focus)),
  };
}

function findTarget({ nodes }: World, target: number): Node {
  const master = nodes.findIndex(({ role }) => role === 'promoted');
  return nodes[(Math.max(master, 0) + target) % nodes.length]!;
}

async function mustRest(world: World): Promise<void> {
  if (!(await comeToRest(world, 120_000)))
    throw new Violation('not-converged', 'the cluster never comes to rest');
}

/** Every fault is mended, and an operator does what `baton status` then asks for. Gives the master. */
async function converge(world: World, tries = 10): Promise<Node> {
  world.trace?.push('  - faults stop');
  await applyEvent(world, 'mend', world.nodes[0]!, 0);
  writeAsClient(world);
  await mustRest(world);
  // A start that was under way may have failed since.
  const failing = world.nodes.find(({ banned, powered }) => banned || !powered);
  // And the repair of an old CIB may have brought an aborted update back.
  if ((failing ?? world.cib.records[UPDATE_KEY]) && tries > 1) return converge(world, tries - 1);
  if (failing)
    throw new Violation(
      'not-converged',
      `${failing.name} keeps failing: ${failing.lastFailure?.reason ?? 'it is fenced'}`,
    );
  if (!findServing(world)) {
    checkWaiting(world);
    salvage(world, world.dice.pick(world.nodes));
    await mustRest(world);
  }
  const master = findServing(world);
  if (!master) throw new Violation('not-converged', 'a salvage leaves no master');
  checkConverged(world, master);
  return master;
}

/** After one of these alone, nothing hinders a claim, or the list of clients on its way to the next master. */
const PLAIN: EventKind[] = [
  'move',
  'claim',
  'standby',
  'update',
  'stopPacemaker',
  'powerCut',
  'partition',
  'killServer',
];

function checkPlainOutcome(world: World, master: Node): void {
  const { listener } = world.ledger;
  if (listener && !listener.isHungUp && world.ledger.listClients(master).length === 0)
    throw new Violation('client-deaf', `${master.name} never hung up the last master's client`);
  const wouldConvert = world.nodes.some(({ attributes }) => attributes.report?.schemaMove === 'convert');
  for (const { to = master.name, from } of wouldConvert ? [] : readBoard(world).claims)
    if (to !== master.name || from === master.name)
      throw new Violation('not-converged', 'a claim is not met');
}

/** The operator dismisses what was set aside, and cleans up, so that the next history begins afresh. */
function tidy(world: World, master: Node): void {
  releaseClaims(world);
  for (const node of world.nodes) {
    for (const path of node.disk.files.keys()) if (path.startsWith(SET_ASIDE)) node.disk.files.delete(path);
    node.lastFailure = node.failedPromotes = undefined;
  }
  world.ledger.mayWait = false;
  world.ledger.connectListener(master);
}

const countHolds = (world: World) => readBoard(world).claims.filter(({ kind }) => kind === 'hold').length;

async function playHistory(world: World, history: History): Promise<void> {
  let holds = 0;
  for (const { kind, target, pick, awaits = [], pause, rests, dice } of history) {
    const node = findTarget(world, target);
    world.dice = new Dice(dice);
    writeAsClient(world);
    world.trace?.push(
      `  - ${EVENTS[kind].describe(node.name, pick)}; ${pause} ms pass${rests ? ', and the cluster comes to rest' : ''}`,
    );
    await applyEvent(world, kind, node, pick);
    for (const what of awaits) await world.awaitNote(what);
    await passTime(world, pause);
    if (
      rests &&
      (await comeToRest(world, 30_000)) &&
      world.nodes.every(({ watcher }) => watcher?.process.alive)
    )
      holds = Math.max(holds, countHolds(world));
  }
  const master = await converge(world);
  if (countHolds(world) < holds && !world.ledger.mayWait)
    throw new Violation('records-lost', 'a hold has vanished');
  if (history.length === 1 && PLAIN.includes(history[0]!.kind)) checkPlainOutcome(world, master);
  tidy(world, master);
  // Until the backups have heard of the client that has just connected.
  await world.scheduler.sleep(600);
  for (const { disk } of world.nodes) disk.flushAll();
}

export interface Failure {
  /** Absent if the simulator itself, or the agent outside any action, has thrown. */
  invariant?: Invariant;
  message: string;
  /** The index of the history in its run. */
  history: number;
}

/** In how many histories each thing happened. */
export type Coverage = Record<string, number>;

export async function play(
  run: Run,
  coverage: Coverage = {},
  trace?: string[],
): Promise<Failure | undefined> {
  const world = new World(run, trace);
  const { scheduler } = world;
  let history = 0;
  const keepMonitoring = (node: Node) => {
    monitor(world, node);
    scheduler.after(MONITOR_MILLISECONDS + world.dice.roll(1000), () => keepMonitoring(node));
  };
  if (!run.calm) world.nodes.forEach(keepMonitoring);
  replan(world);
  try {
    await scheduler.run(async () => {
      if (!run.firstStart) await converge(world);
      for (const [index, events] of run.histories.entries()) {
        history = index;
        world.seen = new Set(['histories', `${run.size} nodes`, ...(run.large ? ['chain'] : [])]);
        trace?.push(`History ${index + 1}:`);
        await playHistory(world, events);
        for (const what of world.seen) coverage[what] = (coverage[what] ?? 0) + 1;
      }
    });
    return undefined;
  } catch (error) {
    if (error instanceof Violation) return { invariant: error.invariant, message: error.message, history };
    return { message: (error as Error).stack ?? String(error), history };
  }
}

/** Leaves out histories, and then events, for as long as the same invariant breaks. */
export async function shrink(whole: Run, { invariant, history }: Failure): Promise<Run> {
  let run = { ...whole, histories: whole.histories.slice(0, history + 1) };
  const tryWith = async (histories: History[]) => {
    const failure = await play({ ...run, histories });
    const breaks = failure !== undefined && failure.invariant === invariant;
    if (breaks) run = { ...run, histories: histories.slice(0, failure.history + 1) };
    return breaks;
  };
  await tryWith(run.histories.slice(-1));
  for (let at = run.histories.length - 2; at >= 0; at--) await tryWith(run.histories.toSpliced(at, 1));
  for (let at = run.histories.length - 1; at >= 0; at--) {
    for (let event = (run.histories[at]?.length ?? 0) - 1; event >= 0; event--) {
      const events = run.histories[at];
      if (events && events.length > 1) await tryWith(run.histories.with(at, events.toSpliced(event, 1)));
    }
  }
  return run;
}

/** Tells a run's events and what broke; with `steps`, also all that the cluster did in its last history. */
export async function tell(run: Run, steps: boolean): Promise<string> {
  const trace: string[] = [];
  const failure = await play(run, {}, trace);
  const last = trace.findLastIndex((line) => line.startsWith('History'));
  const shape = `${run.size} nodes${run.large ? ' in a chain' : ''}, ${run.firstStart ? 'starting for the first time' : 'converged'}.`;
  const lines = trace.filter((line, at) => !line.startsWith('    ') || (steps && at > last));
  return [shape, ...lines, failure ? `  ! ${failure.message}` : 'Every invariant holds.'].join('\n');
}
