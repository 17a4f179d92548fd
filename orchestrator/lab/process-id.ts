import { readFileSync } from 'node:fs';
import * as z from 'zod/mini';
import { codeOf } from '../../agents/lib/system/errors';

/** A pid alone may have passed to another process; together with the start time it cannot. */
export const ProcessId = z.object({ pid: z.int().check(z.positive()), startTime: z.string() });
export type ProcessId = z.infer<typeof ProcessId>;

/** Undefined if the process has ended. `proc` is the /proc of the namespace in which `pid` counts. */
export function identifyProcess(pid: number | 'self', proc = '/proc'): ProcessId | undefined {
  let stat: string;
  try {
    stat = readFileSync(`${proc}/${pid}/stat`, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ESRCH') return undefined;
    throw error;
  }
  // The command's name may hold spaces and brackets, so fields are counted from its end.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, startTime] = [fields[0], fields[19]];
  if (state === 'Z' || state === 'X' || startTime === undefined) return undefined;
  return { pid: Number.parseInt(stat), startTime };
}

export function isRunning(id: ProcessId | undefined, proc = '/proc'): id is ProcessId {
  return id !== undefined && identifyProcess(id.pid, proc)?.startTime === id.startTime;
}

export function killProcess(id: ProcessId | undefined): void {
  if (isRunning(id)) sendKill(id.pid);
}

/** A negative `pid` names a process group. */
export function sendKill(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error;
  }
}
