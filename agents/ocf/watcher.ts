import { spawn } from 'node:child_process';
import { withSession } from '../lib/ovsdb/json-rpc';
import { type DaemonId, endProcesses, findDaemons, markerOf } from '../lib/system/daemons';
import { signal } from '../lib/system/processes';
import type { ActionContext } from './agent';
import { runFile } from '../lib/system/run-folder';

export const WATCHER_ACTION = 'background';

/** `wake` has it look at the service, and `ping` only shows that it is there. The actions are the launcher's. */
export const REQUESTS = ['wake', 'ping', 'monitor', 'promote', 'demote'] as const;
export type Request = (typeof REQUESTS)[number];

const PATIENCE_MILLISECONDS = 2000;

export const watcherDaemon = (resource: string): DaemonId => ({ resource, name: WATCHER_ACTION });

/** It speaks the protocol of OVS's control sockets, so that the launcher can ask it with ovs-appctl. */
export const watcherSocket = (context: ActionContext): string => runFile(context, 'watcher.ctl');

/** What a caller and the watcher must agree on, spelt as the launcher does. */
export const settingsOf = ({ invocation }: ActionContext): string =>
  `${invocation.cloneMax ?? ''}${process.env.BATON_PARAMETERS ?? ''}`;

/** It leaves the action's process group and pipes, which Pacemaker kills and closes. */
function startWatcher({ invocation, log }: ActionContext): void {
  spawn(process.execPath, [process.argv[1] ?? '', WATCHER_ACTION], {
    env: {
      ...process.env,
      ...markerOf(watcherDaemon(invocation.resource)),
      // Left to itself, V8 keeps up to 48 MB for short-lived objects.
      NODE_OPTIONS: '--max-semi-space-size=2',
    },
    detached: true,
    stdio: 'ignore',
  })
    .on('error', (error) => log.warn(`cannot start background work: ${error.message}`))
    .unref();
}

/** Starts another unless the watcher answers. A new one begins as if it had been woken. */
export async function callWatcher(context: ActionContext, request: 'wake' | 'ping'): Promise<void> {
  const deadline = context.deadline.within(PATIENCE_MILLISECONDS);
  await withSession({ path: watcherSocket(context) }, deadline, (session) =>
    session.call(request, [settingsOf(context)], deadline),
  ).catch(() => startWatcher(context));
}

/** With its whole process group, so that no tool of its own writes to the cluster afterwards. */
export function killWatcher({ invocation, deadline }: ActionContext): Promise<void> {
  const pids = findDaemons(invocation.resource, WATCHER_ACTION);
  for (const pid of pids) signal(-pid, 'SIGKILL');
  return endProcesses(pids, deadline);
}
