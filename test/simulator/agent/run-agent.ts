import { UNFIT_SCORE } from '../../../agents/member/rules/score';
import { writeAttributes } from '../model/cib';
import { flush, startServer } from '../model/ovsdb';
import { finishOperation, LINGER_ROUNDS } from '../model/pacemaker';
import { ActionFailure, type Node, record, type Task, type World } from '../model/world';
import { demote } from './demote';
import { observeLocal, publish, review } from './observe';
import { promote } from './promote';
import { isIdle, takeStep } from './take-step';

// Mirrors start.ts, stop.ts, monitor.ts and settle.ts of agents/member/act/.

function* start(world: World, node: Node): Task {
  for (const database of node.databases) {
    // A missing file is made on the schema that is installed by then.
    if (!database.file.record && !database.previous)
      database.file = { ...database.file, release: node.installed };
    if (!database.server) startServer(database);
  }
  for (;;) {
    const reviewed = review(world, node);
    if (!reviewed) throw new ActionFailure('a server ended just after it was started');
    if (!['undo-conversion', 'restore-previous', 'drop-previous', 'listen'].includes(reviewed.step.kind)) {
      publish(node, reviewed.standing);
      node.awake = LINGER_ROUNDS;
      return;
    }
    yield* takeStep(world, node, reviewed.step);
  }
}

function* stop(world: World, node: Node): Task {
  if (node.northd || node.databases.some(({ server }) => server)) node.databases.forEach(flush);
  for (const database of node.databases) database.server = undefined;
  Object.assign(node, { northd: false, awake: 0 });
  world.changes++;
  yield;
  writeAttributes(node, { score: UNFIT_SCORE, report: world.rules.reportStopped(node.attributes.report) });
}

/** A review is skipped where nothing has changed since the last one, which found nothing to do. */
function* settleOnce(world: World, node: Node): Task {
  const reviewed = review(world, node);
  if (!reviewed) {
    node.awake = 0;
    return;
  }
  const { observed, step, standing } = reviewed;
  publish(node, standing, observed.published);
  if (step.kind !== 'rest') node.awake = LINGER_ROUNDS;
  if (isIdle(step)) {
    node.reviewed = { at: world.changes, waiting: step.kind === 'wait' };
    return;
  }
  yield;
  try {
    yield* takeStep(world, node, step);
  } catch (error) {
    publish(node, world.rules.reportFailedStep(standing, `${step.kind} failed`));
    throw error;
  }
}

export function monitor(world: World, node: Node): void {
  if (!node.powered || node.task || node.operation || node.role === 'stopped' || node.failed) return;
  if (node.reviewed?.at === world.changes) return;
  const health = world.rules.judgeHealth(observeLocal(node));
  if (health.state !== (node.role === 'promoted' ? 'master' : 'backup')) {
    node.failed = true;
    if (health.state === 'master' || (health.state === 'failed' && health.wasMaster)) node.role = 'promoted';
    record(world, node, 'monitor-failed', health.state === 'failed' ? health.why : health.state);
    return;
  }
  const reviewed = review(world, node);
  if (!reviewed) return;
  const changed = publish(node, reviewed.standing, reviewed.observed.published);
  if (changed || reviewed.step.kind !== 'rest') node.awake = LINGER_ROUNDS;
  else node.reviewed = { at: world.changes, waiting: false };
}

export function endTask(world: World, node: Node, failure?: string): void {
  const operation = node.task?.operation;
  node.task = undefined;
  if (operation) finishOperation(world, node, operation, failure);
  else if (failure !== undefined) {
    node.awake = 0;
    record(world, node, 'background-failed', failure);
  }
}

const OPERATIONS = { start, stop, promote, demote };

/** Runs whatever holds the member's lock up to its next `yield`. Says whether there was anything. */
export function runAgent(world: World, node: Node, late: boolean): boolean {
  if (!node.powered) return false;
  const { operation, reviewed } = node;
  if (!node.task && !operation && (node.awake === 0 || reviewed?.at === world.changes)) {
    if (node.awake > 0 && !reviewed?.waiting) node.awake--;
    return false;
  }
  if (late) return true;
  node.task ??= { operation, steps: (operation ? OPERATIONS[operation] : settleOnce)(world, node) };
  try {
    if (node.task.steps.next().done) endTask(world, node);
  } catch (error) {
    if (!(error instanceof ActionFailure)) throw error;
    endTask(world, node, error.message);
  }
  return true;
}
