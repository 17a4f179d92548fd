import * as z from 'zod/mini';
import { readStat, signal } from '../../agents/lib/system/processes';

/** A pid alone may have passed to another process; together with the start time it cannot. */
export const ProcessId = z.object({ pid: z.int().check(z.positive()), startTime: z.string() });
export type ProcessId = z.infer<typeof ProcessId>;

/** Undefined if the process has ended. `proc` is the /proc of the namespace in which `pid` counts. */
export function identifyProcess(pid: number | 'self', proc = '/proc'): ProcessId | undefined {
  const { 1: own, 3: state, 22: startTime } = readStat(pid, proc);
  if (state === 'Z' || state === 'X' || startTime === undefined) return undefined;
  return { pid: Number(own), startTime };
}

export function isRunning(id: ProcessId | undefined, proc = '/proc'): id is ProcessId {
  return id !== undefined && identifyProcess(id.pid, proc)?.startTime === id.startTime;
}

export function killProcess(id: ProcessId | undefined): void {
  if (isRunning(id)) signal(id.pid, 'SIGKILL');
}
