import { spawn } from 'node:child_process';
import { type DaemonId, markerOf } from '../process/daemons';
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
