import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CommandError, Exit } from '../core/exit';

/** The folder for a lab's cgroup2 group, beneath this process's own. Each server's systemd gets a group in it. */
export function chooseCgroup(lab: string): string {
  const mount = /^\S+ (\S+) cgroup2 /m.exec(readFileSync('/proc/self/mounts', 'utf8'))?.[1];
  const own = /^0::(.*)$/m.exec(readFileSync('/proc/self/cgroup', 'utf8'))?.[1];
  if (mount === undefined || own === undefined)
    throw new CommandError(Exit.refused, 'server nodes need cgroup2, and it is not mounted here');
  return join(mount, own, `baton-lab-${lab}`);
}
