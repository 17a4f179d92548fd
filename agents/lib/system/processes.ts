import { readFileSync } from 'node:fs';
import { codeOf } from './errors';

/** Empty where the process has gone or is not ours to see. Any other failure is no proof of absence. */
export function ifThere(read: () => string): string {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(codeOf(error) ?? '')) return '';
    throw error;
  }
}

/**
 * The fields of proc_pid_stat(5) by their numbers there, and none for a process that has gone. `proc` is the /proc of
 * the namespace in which `pid` counts.
 */
export function readStat(pid: number | 'self', proc = '/proc'): Partial<Record<number, string>> {
  // The command's name may hold spaces and brackets.
  const found = /^(\d+) \((.*)\) (.*)/s.exec(ifThere(() => readFileSync(`${proc}/${pid}/stat`, 'utf8')));
  return found ? [...found.slice(0, 3), ...(found[3] ?? '').split(' ')] : [];
}

/** A negative `pid` names a process group. */
export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error;
  }
}
