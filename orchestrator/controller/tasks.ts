import { isSea } from 'node:sea';
import { execa } from 'execa';
import { messageOf } from '../../agents/lib/system/errors';
import { type Outcome, type Task, TaskResult } from '../../schemas/controller';
import { type ControllerSettings, spellSettings } from '../../schemas/controller-parameters';
import { readRecord, valueOf } from '../../schemas/record';
import { type Observation, observe } from '../backends/pacemaker/observe';
import { formatDuration } from '../core/terminal/duration';
import { validateDue } from '../snapshots/locations/validate';
import { forgetWhenDue } from './forget-task';
import { snapshotWhenDue } from './snapshot-task';

/** Between TERM and KILL, for a task that is ended. */
const GRACE = 5000;

interface TaskKind {
  run: (seen: Observation, settings: ControllerSettings, signal: AbortSignal) => Promise<Outcome>;
  /** Milliseconds after which it is ended. */
  limit: number;
  /** How often it is meant to happen. */
  period: (settings: ControllerSettings) => number;
}

/** A location that is Unavailable has been validated all the same: that is a finding, and no failure. */
async function validateWhenDue(seen: Observation, settings: ControllerSettings): Promise<Outcome> {
  const { ssh_user: sshUser, sudo, validation_frequency: defaultFrequency } = settings;
  const { locations, dueIn } = await validateDue(seen, { sshUser, sudo, defaultFrequency });
  const notes = locations.map(
    ({ name, phase, reason }) => `location ${name} is ${phase}${reason ? `: ${reason}` : ''}`,
  );
  return { dueIn, notes };
}

export const TASKS: Record<Task, TaskKind> = {
  validate: { run: validateWhenDue, limit: 120_000, period: (settings) => settings.validation_frequency },
  snapshot: { run: snapshotWhenDue, limit: 3_600_000, period: (settings) => settings.snapshot_interval },
  forget: { run: forgetWhenDue, limit: 300_000, period: (settings) => settings.forget_grace },
};

function completeResult(task: Task, { dueIn, done = [], notes = [], error, holdings }: Outcome): TaskResult {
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

/**
 * Runs `baton controller --once`. In a process of its own, a task that hangs on a dead mount, or runs out of
 * memory, takes neither the heartbeat nor the other tasks with it. Never throws.
 */
export async function runInChild(
  task: Task,
  settings: ControllerSettings,
  signal: AbortSignal,
): Promise<TaskResult> {
  const self = isSea() ? [] : [process.argv[1] ?? ''];
  const { limit } = TASKS[task];
  const words = ['controller', '--once', task, '--json', ...spellSettings(settings)];
  const ended = await execa(process.execPath, [...self, ...words], {
    // The agent must not take it for the controller.
    env: { BATON_DAEMON: 'task' },
    stdin: 'ignore',
    timeout: limit,
    cancelSignal: signal,
    forceKillAfterDelay: GRACE,
    reject: false,
  });
  const said = ended.stderr
    .split('\n')
    .flatMap((line) => line.match(/^baton: (?:warning: )?(.*)/)?.[1] ?? []);
  const result = valueOf(readRecord(TaskResult, ended.stdout));
  if (result) return { ...result, notes: [...result.notes, ...said] };
  const cause = said.at(-1) ?? `it ended with ${ended.signal ?? ended.exitCode ?? ended.code ?? '?'}`;
  const error = ended.timedOut ? `it did not end within ${formatDuration(limit)}` : cause;
  return completeResult(task, { dueIn: 0, error });
}
