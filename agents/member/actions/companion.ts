import { getPriority } from 'node:os';
import { dirname, join } from 'node:path';
import { TimeoutError } from '../../lib/system/deadline';
import { readIfThere } from '../../lib/system/files';
import { withControl } from '../../lib/ovsdb/control';
import {
  type DaemonId,
  endProcesses,
  findDaemon,
  findDaemons,
  isDaemon,
  markerOf,
  ticksOf,
} from '../../lib/system/daemons';
import { runTool } from '../../lib/system/run-tool';
import type { CompanionSpec } from '../../lib/protocol/spec';
import type { Member } from './member';

/** It holds no data, and in mid-recompute it would keep a hand-over waiting for seconds. */
const GRACE_MILLISECONDS = 200;

const daemonOf = ({ invocation }: Member): DaemonId => ({ resource: invocation.resource, name: 'companion' });

export function isCompanionRunning(member: Member, companion: CompanionSpec): boolean {
  return findDaemon(daemonOf(member), companion.pidfile) !== undefined;
}

const socketOf = ({ pidfile, program }: CompanionSpec, pid: number): string =>
  join(dirname(pidfile), `${program}.${pid}.ctl`);

/** The control socket of a companion that runs. It goes by the pidfile alone, so that it is cheap where none does. */
export function findCompanionSocket(member: Member): string | undefined {
  const { companion } = member.spec;
  const pid = Number(companion && readIfThere(companion.pidfile));
  return companion && pid > 0 && isDaemon(pid, daemonOf(member)) ? socketOf(companion, pid) : undefined;
}

/** A long recompute answers nothing either, but it uses the processor. Bears a freeze until the deadline. */
export async function isCompanionFrozen(member: Member): Promise<boolean> {
  const { companion } = member.spec;
  const pid = companion && findDaemon(daemonOf(member), companion.pidfile);
  if (!companion || pid === undefined) return false;
  const ticks = ticksOf(pid);

  let silent = true;
  withControl(socketOf(companion, pid), member.deadline, (daemon) => daemon.version()).then(
    () => (silent = false),
    (error: unknown) => (silent = error instanceof TimeoutError),
  );
  return !(await member.deadline.until(() => !silent || ticksOf(pid) !== ticks, 2));
}

export async function startCompanion(member: Member): Promise<void> {
  const { companion } = member.spec;
  if (!companion || isCompanionRunning(member, companion)) return;
  const options = ['--detach', '-vconsole:emer', '-vsyslog:err', '-vfile:info'];
  const files = [`--log-file=${companion.logFile}`, `--pidfile=${companion.pidfile}`];
  // Its control socket goes to the run folder, which must be the pidfile's in any layout.
  const folder = dirname(companion.pidfile);
  const command = [companion.program, ...options, ...files, ...companion.options];
  // Where it may not raise the priority, as in some containers, nice warns and goes on.
  await runTool('nice', ['-n', String(companion.niceness - getPriority()), ...command], member.deadline, {
    environment: { ...markerOf(daemonOf(member)), OVN_RUNDIR: folder, OVS_RUNDIR: folder },
  });
}

export function stopCompanion(member: Member): Promise<void> {
  const { resource, name } = daemonOf(member);
  return endProcesses(findDaemons(resource, name), member.deadline, GRACE_MILLISECONDS);
}
