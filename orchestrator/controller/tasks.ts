import { messageOf } from '../../agents/lib/system/errors';
import type { Task, TaskResult } from '../../schemas/controller';
import type { ControllerSettings } from '../../schemas/controller-parameters';
import { observe, type Observation } from '../backends/pacemaker/observe';
import { forgetWhenDue } from './forget-task';
import type { Outcome } from './outcome';
import { snapshotWhenDue } from './snapshot-task';
import { validateWhenDue } from './validate-task';

interface TaskKind {
  run: (seen: Observation, settings: ControllerSettings, signal: AbortSignal) => Promise<Outcome>;
  /** Milliseconds after which it is ended. */
  limit: number;
  /** How often it is meant to happen. */
  period: (settings: ControllerSettings) => number;
}

export const TASKS: Record<Task, TaskKind> = {
  validate: { run: validateWhenDue, limit: 120_000, period: (settings) => settings.validation_frequency },
  snapshot: { run: snapshotWhenDue, limit: 3_600_000, period: (settings) => settings.snapshot_interval },
  forget: { run: forgetWhenDue, limit: 300_000, period: (settings) => settings.forget_grace },
};

export function completeResult(
  task: Task,
  { dueIn, done = [], notes = [], error, holdings }: Outcome,
): TaskResult {
  const due = Number.isFinite(dueIn) ? dueIn : null;
  return { format: 1, task, dueIn: due, done, notes, error: error ?? null, holdings: holdings ?? null };
}

/** Does what is due of one task, if anything, and says when to call again. */
export async function runTask(
  task: Task,
  settings: ControllerSettings,
  signal: AbortSignal,
): Promise<TaskResult> {
  const seen = await observe(settings.resource);
  const outcome = await TASKS[task]
    .run(seen, settings, signal)
    .catch((error: unknown) => ({ dueIn: 0, error: messageOf(error) }));
  return completeResult(task, outcome);
}
