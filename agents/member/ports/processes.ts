import { connect } from 'node:net';
import { getPriority } from 'node:os';
import { dirname } from 'node:path';
import type { CompanionSpec } from '../../lib/protocol/spec';
import {
  type DaemonId,
  endProcesses,
  findDaemon,
  findDaemons,
  isDaemon,
  markerOf,
  ticksOf,
} from '../../lib/system/daemons';
import type { Deadline } from '../../lib/system/deadline';
import { takeLock } from '../../lib/system/lock';
import { runFile } from '../../lib/system/run-folder';
import { runTool } from '../../lib/system/run-tool';
import type { ActionContext } from '../../ocf/agent';
import { callWatcher, killWatcher } from '../../ocf/watcher';
import { runInWatcher } from '../../ocf/run-in-watcher';
import { serveRequests } from '../../ocf/serve-requests';
import type { Processes } from './ports';
import { dropKeys } from './server-keys';

async function launchCompanion(
  daemon: DaemonId,
  companion: CompanionSpec,
  deadline: Deadline,
): Promise<void> {
  const options = ['--detach', '-vconsole:emer', '-vsyslog:err', '-vfile:info'];
  const files = [`--log-file=${companion.logFile}`, `--pidfile=${companion.pidfile}`];
  // Its control socket goes to the run folder, which must be the pidfile's in any layout.
  const folder = dirname(companion.pidfile);
  const command = [companion.program, ...options, ...files, ...companion.options];
  // Where it may not raise the priority, as in some containers, nice warns and goes on.
  await runTool('nice', ['-n', String(companion.niceness - getPriority()), ...command], deadline, {
    environment: { ...markerOf(daemon), OVN_RUNDIR: folder, OVS_RUNDIR: folder },
  });
}

function holdSocket(path: string, onClose: (wasOpen: boolean) => void, onOpen: () => void): void {
  let wasOpen = false;
  const socket = connect(path, () => {
    wasOpen = true;
    onOpen();
  });
  socket.on('error', () => socket.destroy()).on('close', () => onClose(wasOpen));
  socket.resume();
}

export function openProcesses(context: ActionContext): Processes {
  const { resource } = context.invocation;
  return {
    takeLock: (deadline) => takeLock(runFile(context, 'lock'), deadline),
    find: (name, pidfile) => findDaemon({ resource, name }, pidfile),
    list: (name) => findDaemons(resource, name),
    isDaemon: (pid, name) => isDaemon(pid, { resource, name }),
    ticksOf,
    end: endProcesses,
    startCompanion: (name, companion, deadline) => launchCompanion({ resource, name }, companion, deadline),
    holdSocket,
    dropKeys: () => dropKeys(context),
    callWatcher: (request, deadline) => callWatcher({ ...context, deadline }, request),
    killWatcher: (deadline) => killWatcher({ ...context, deadline }),
    serveRequests: (handle) => serveRequests(context, handle),
    runInWatcher: (action, caller, act) => runInWatcher(context, action, caller, act),
  };
}
