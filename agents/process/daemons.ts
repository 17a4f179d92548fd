import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import type { Deadline } from '../deadline';
import { codeOf } from '../errors';

// Pidfiles lie. Whatever an agent leaves running carries a marker in its environment, and only a
// process with that marker is ever taken for the resource's own, or signalled.

export interface DaemonId {
  resource: string;
  name: string;
}

export function markerOf({ resource, name }: DaemonId): Record<string, string> {
  return { BATON_RESOURCE: resource, BATON_DAEMON: name };
}

/** Empty where the process has gone or is not ours to see. Any other failure is no proof of absence. */
function ifThere(read: () => string): string {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(codeOf(error) ?? '')) return '';
    throw error;
  }
}

export function isDaemon(pid: number, { resource, name }: { resource: string; name?: string }): boolean {
  const variables = ifThere(() => readFileSync(`/proc/${pid}/environ`, 'utf8')).split('\0');
  return (
    variables.includes(`BATON_RESOURCE=${resource}`) &&
    (name === undefined || variables.includes(`BATON_DAEMON=${name}`)) &&
    // A container on this host may run a resource of the same name.
    ifThere(() => readlinkSync(`/proc/${pid}/ns/pid`)) === readlinkSync('/proc/self/ns/pid')
  );
}

/** Every process of the resource but this one, or only those of one daemon. */
export function findDaemons(resource: string, name?: string): number[] {
  return ifThere(() => readdirSync('/proc').join('/'))
    .split('/')
    .map(Number)
    .filter((pid) => pid > 0 && pid !== process.pid && isDaemon(pid, { resource, name }));
}

/** The pidfile is only a short cut past the search. */
export function findDaemon(daemon: DaemonId, pidfile: string): number | undefined {
  const pid = Number(ifThere(() => readFileSync(pidfile, 'utf8')));
  return pid > 0 && isDaemon(pid, daemon) ? pid : findDaemons(daemon.resource, daemon.name)[0];
}

/** The fields of proc_pid_stat(5) from the third on. */
function readStat(pid: number): string[] {
  const stat = ifThere(() => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

/** When the process started; undefined once it has let go of its files and locks. */
function birthOf(pid: number): string | undefined {
  const { 0: state, 17: threads, 19: started } = readStat(pid);
  return state === 'Z' && threads === '1' ? undefined : started;
}

/** Processor time used so far, in clock ticks. */
export function ticksOf(pid: number): number {
  const { 11: user, 12: system } = readStat(pid);
  return Number(user ?? 0) + Number(system ?? 0);
}

export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error;
  }
}

/** Returns once all are gone. They get `graceMilliseconds` before SIGKILL. */
export async function endProcesses(
  pids: number[],
  deadline: Deadline,
  graceMilliseconds = 5000,
): Promise<void> {
  const processes = pids.map((pid) => ({ pid, birth: birthOf(pid) }));
  const alive = (): number[] =>
    processes.filter(({ pid, birth }) => birth !== undefined && birthOf(pid) === birth).map(({ pid }) => pid);
  const gone = (): boolean => alive().length === 0;

  for (const pid of alive()) {
    signal(pid, 'SIGTERM');
    signal(pid, 'SIGCONT');
  }
  if (await deadline.within(Math.min(graceMilliseconds, deadline.left / 2)).until(gone, 2)) return;
  for (const pid of alive()) signal(pid, 'SIGKILL');
  if (!(await deadline.until(gone))) throw new Error(`process ${alive().join(', ')} outlived SIGKILL`);
}
