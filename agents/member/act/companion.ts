import { dirname, join } from 'node:path';
import { TimeoutError } from '../../deadline';
import { withControl } from '../../ovsdb/control';
import {
  type DaemonId,
  endProcesses,
  findDaemon,
  findDaemons,
  markerOf,
  ticksOf,
} from '../../process/daemons';
import { runTool } from '../../process/run-tool';
import type { CompanionSpec } from '../spec';
import type { Member } from './member';

/** It holds no data, and in mid-recompute it would keep a hand-over waiting for seconds. */
const GRACE_MILLISECONDS = 200;

const daemonOf = ({ invocation }: Member): DaemonId => ({ resource: invocation.resource, name: 'companion' });

export function isCompanionRunning(member: Member, companion: CompanionSpec): boolean {
  return findDaemon(daemonOf(member), companion.pidfile) !== undefined;
}

/** A long recompute answers nothing either, but it uses the processor. Bears a freeze until the deadline. */
export async function isCompanionFrozen(member: Member): Promise<boolean> {
  const { companion } = member.spec;
  const pid = companion && findDaemon(daemonOf(member), companion.pidfile);
  if (!companion || pid === undefined) return false;
  const ticks = ticksOf(pid);
  const socket = join(dirname(companion.pidfile), `${companion.program}.${pid}.ctl`);
  let silent = true;
  withControl(socket, member.deadline, (daemon) => daemon.version()).then(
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
  await runTool(companion.program, [...options, ...files, ...companion.options], member.deadline, {
    environment: markerOf(daemonOf(member)),
  });
}

export function stopCompanion(member: Member): Promise<void> {
  const { resource, name } = daemonOf(member);
  return endProcesses(findDaemons(resource, name), member.deadline, GRACE_MILLISECONDS);
}
