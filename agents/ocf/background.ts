import { spawn } from 'node:child_process';
import { type DaemonId, endProcesses, findDaemons, markerOf, signal } from '../process/daemons';
import type { ActionContext } from './agent';

export const BACKGROUND_ACTION = 'background';

export const backgroundDaemon = (resource: string): DaemonId => ({ resource, name: BACKGROUND_ACTION });

/** It leaves the action's process group and pipes, which Pacemaker kills and closes. */
export function startBackground({ invocation, log }: ActionContext): void {
  spawn(process.execPath, [process.argv[1] ?? '', BACKGROUND_ACTION], {
    env: { ...process.env, ...markerOf(backgroundDaemon(invocation.resource)) },
    detached: true,
    stdio: 'ignore',
  })
    .on('error', (error) => log.warn(`cannot start background work: ${error.message}`))
    .unref();
}

/** With its whole process group, so that no tool of its own writes to the cluster afterwards. */
export function killBackground({ invocation, deadline }: ActionContext): Promise<void> {
  const pids = findDaemons(invocation.resource, BACKGROUND_ACTION);
  for (const pid of pids) signal(-pid, 'SIGKILL');
  return endProcesses(pids, deadline);
}
