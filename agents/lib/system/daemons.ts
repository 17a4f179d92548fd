import { mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Deadline } from './deadline';
import { ifThere, readStat, signal } from './processes';
import { runRoot } from './run-folder';

// Pidfiles lie. Whatever an agent leaves running carries a marker in its environment, and only a
// process with that marker is ever taken for the resource's own, or signalled. One that was adopted
// while it ran has a file instead, which names its birth, so that a reused pid is not taken for it.

export interface DaemonId {
  resource: string;
  name: string;
}

export function markerOf({ resource, name }: DaemonId): Record<string, string> {
  return { BATON_RESOURCE: resource, BATON_DAEMON: name };
}

interface Wanted {
  resource: string;
  name?: string;
}

function hasMarker(pid: number, { resource, name }: Wanted): boolean {
  const variables = ifThere(() => readFileSync(`/proc/${pid}/environ`, 'utf8')).split('\0');
  return (
    variables.includes(`BATON_RESOURCE=${resource}`) &&
    (name === undefined || variables.includes(`BATON_DAEMON=${name}`)) &&
    // A container on this host may run a resource of the same name.
    ifThere(() => readlinkSync(`/proc/${pid}/ns/pid`)) === readlinkSync('/proc/self/ns/pid')
  );
}

/** Each file in it is named by a pid, and holds `BIRTH NAME`. The launcher reads them too. */
const adoptedFolder = (resource: string): string => join(runRoot(), resource, 'adopted');

function wasAdopted(pid: number, { resource, name }: Wanted): boolean {
  const [birth, daemon] = ifThere(() => readFileSync(join(adoptedFolder(resource), String(pid)), 'utf8'))
    .trim()
    .split(' ');
  return daemon !== undefined && (name === undefined || name === daemon) && birth === birthOf(pid);
}

/** Makes a running process the resource's own, until it ends. */
export function adoptDaemon(pid: number, { resource, name }: DaemonId): void {
  const birth = birthOf(pid);
  if (birth === undefined) return;
  mkdirSync(adoptedFolder(resource), { recursive: true, mode: 0o700 });
  writeFileSync(join(adoptedFolder(resource), String(pid)), `${birth} ${name}\n`);
}

export const isDaemon = (pid: number, wanted: Wanted): boolean =>
  hasMarker(pid, wanted) || wasAdopted(pid, wanted);

const listPids = (folder: string): number[] =>
  ifThere(() => readdirSync(folder).join('/'))
    .split('/')
    .map(Number)
    .filter((pid) => pid > 0 && pid !== process.pid);

/** Every process of the resource but this one, or only those of one daemon. */
export function findDaemons(resource: string, name?: string): number[] {
  const marked = listPids('/proc').filter((pid) => hasMarker(pid, { resource, name }));
  const adopted = listPids(adoptedFolder(resource)).filter((pid) => wasAdopted(pid, { resource, name }));
  return [...new Set([...marked, ...adopted])];
}

/** The pidfile is only a short cut past the search. */
export function findDaemon(daemon: DaemonId, pidfile: string): number | undefined {
  const pid = Number(ifThere(() => readFileSync(pidfile, 'utf8')));
  return pid > 0 && isDaemon(pid, daemon) ? pid : findDaemons(daemon.resource, daemon.name)[0];
}

/** When the process started; undefined once it has let go of its files and locks. */
function birthOf(pid: number): string | undefined {
  const { 3: state, 20: threads, 22: started } = readStat(pid);
  return state === 'Z' && threads === '1' ? undefined : started;
}

export const parentOf = (pid: number): number => Number(readStat(pid)[4] ?? 0);

/** Processor time used so far, in clock ticks. */
export function ticksOf(pid: number): number {
  const { 14: user, 15: system } = readStat(pid);
  return Number(user ?? 0) + Number(system ?? 0);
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
