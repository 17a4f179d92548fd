import { type DaemonId, endProcesses, findDaemons, isRunning, markerOf } from '../../process/daemons';
import { runTool } from '../../process/run-tool';
import type { CompanionSpec } from '../spec';
import type { Member } from './member';

/** It holds no data, and in mid-recompute it would keep a hand-over waiting for seconds. */
const GRACE_MILLISECONDS = 200;

const daemonOf = ({ invocation }: Member): DaemonId => ({ resource: invocation.resource, name: 'companion' });

export function isCompanionRunning(member: Member, companion: CompanionSpec): boolean {
  return isRunning(daemonOf(member), companion.pidfile);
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
