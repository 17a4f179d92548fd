import { readdirSync, readFileSync, statSync } from 'node:fs';
import { readIfThere } from '../../lib/system/files';
import type { Member } from '../../member/actions/member';
import { adoptDaemon, parentOf } from '../../lib/system/daemons';
import { signal } from '../../lib/system/processes';

function identify(path: string): string | undefined {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}

export function hasOpen(pid: number, file: string): boolean {
  const wanted = identify(file);
  const folder = `/proc/${pid}/fd`;
  if (wanted === undefined || identify(folder) === undefined) return false;
  return readdirSync(folder).some((descriptor) => identify(`${folder}/${descriptor}`) === wanted);
}

/** A daemon of OVS keeps its pidfile open for as long as it lives, which a stranger with its pid does not. */
export function findOwner(pidfile: string): number | undefined {
  const pid = Number(readIfThere(pidfile));
  return pid > 0 && hasOpen(pid, pidfile) ? pid : undefined;
}

/** The parent that `--monitor` gives a daemon. It names the daemon in its title. */
function findMonitor(pid: number): number | undefined {
  const parent = parentOf(pid);
  const title = parent > 0 ? readFileSync(`/proc/${parent}/cmdline`, 'utf8') : '';
  return title.includes(`: monitoring pid ${pid} `) ? parent : undefined;
}

/**
 * Makes the running servers, and northd if it is managed, the resource's own. Their monitors are ended: a
 * server that was restarted behind the agent's back would be writable, on whatever its file held.
 */
export function adoptDaemons({ spec, invocation: { resource } }: Member): void {
  const daemons = [
    ...spec.databases.map(({ key, pidfile }) => ({ name: key, pidfile })),
    ...(spec.companion ? [{ name: 'companion', pidfile: spec.companion.pidfile }] : []),
  ];
  for (const { name, pidfile } of daemons) {
    const pid = findOwner(pidfile);
    if (pid === undefined) continue;
    const monitor = findMonitor(pid);
    // SIGKILL, since on any other signal it would clean up files that the daemon still uses.
    if (monitor !== undefined) signal(monitor, 'SIGKILL');
    adoptDaemon(pid, { resource, name });
  }
}
