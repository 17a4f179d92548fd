import { isSea } from 'node:sea';
import { execa } from 'execa';
import { type Task, TaskResult } from '../../schemas/controller';
import { type ControllerSettings, spellSettings } from '../../schemas/controller-parameters';
import { readRecord, valueOf } from '../../schemas/record';
import { formatDuration } from '../core/terminal/duration';
import { completeResult, TASKS } from './tasks';

const GRACE = 5000;

/**
 * Runs `baton controller --once`. In a process of its own, a task that hangs on a dead mount, or runs out of
 * memory, takes neither the heartbeat nor the other tasks with it. Never throws.
 */
export async function runApart(
  task: Task,
  settings: ControllerSettings,
  signal: AbortSignal,
): Promise<TaskResult> {
  const self = isSea() ? [] : [process.argv[1] ?? ''];
  const { limit } = TASKS[task];
  const ended = await execa(
    process.execPath,
    [...self, 'controller', '--once', task, '--json', ...spellSettings(settings)],
    {
      // The agent must not take it for the controller.
      env: { BATON_DAEMON: 'task' },
      stdin: 'ignore',
      timeout: limit,
      cancelSignal: signal,
      forceKillAfterDelay: GRACE,
      reject: false,
    },
  );
  const said = ended.stderr
    .split('\n')
    .flatMap((line) => line.match(/^baton: (?:warning: )?(.*)/)?.[1] ?? []);
  const result = valueOf(readRecord(TaskResult, ended.stdout));
  if (result) return { ...result, notes: [...result.notes, ...said] };
  const cause = said.at(-1) ?? `it ended with ${ended.signal ?? ended.exitCode ?? ended.code ?? '?'}`;
  return completeResult(task, {
    dueIn: 0,
    error: ended.timedOut ? `it did not end within ${formatDuration(limit)}` : cause,
  });
}
