import { dirname, join } from 'node:path';
import type { CompanionSpec } from '../../../lib/protocol/spec';
import { TimeoutError } from '../../../lib/system/deadline';
import type { Member } from '../member';

/** It holds no data, and in mid-recompute it would keep a hand-over waiting for seconds. */
const GRACE_MILLISECONDS = 200;

const DAEMON = 'companion';

export function isCompanionRunning(member: Member, companion: CompanionSpec): boolean {
  return member.processes.find(DAEMON, companion.pidfile) !== undefined;
}

const socketOf = ({ pidfile, program }: CompanionSpec, pid: number): string =>
  join(dirname(pidfile), `${program}.${pid}.ctl`);

/** The control socket of a companion that runs. It goes by the pidfile alone, so that it is cheap where none does. */
export function findCompanionSocket(member: Member): string | undefined {
  const { companion } = member.spec;
  const pid = Number(companion && member.files.read(companion.pidfile));
  return companion && pid > 0 && member.processes.isDaemon(pid, DAEMON)
    ? socketOf(companion, pid)
    : undefined;
}

/** A long recompute answers nothing either, but it uses the processor. Bears a freeze until the deadline. */
export async function isCompanionFrozen(member: Member): Promise<boolean> {
  const { companion } = member.spec;
  const pid = companion && member.processes.find(DAEMON, companion.pidfile);
  if (!companion || pid === undefined) return false;
  const ticks = member.processes.ticksOf(pid);

  let silent = true;
  member.servers
    .control(socketOf(companion, pid), member.deadline, (daemon) => daemon.version())
    .then(
      () => (silent = false),
      (error: unknown) => (silent = error instanceof TimeoutError),
    );
  return !(await member.deadline.until(() => !silent || member.processes.ticksOf(pid) !== ticks, 2));
}

export async function startCompanion(member: Member): Promise<void> {
  const { companion } = member.spec;
  if (!companion || isCompanionRunning(member, companion)) return;
  await member.processes.startCompanion(DAEMON, companion, member.deadline);
}

export function stopCompanion(member: Member): Promise<void> {
  return member.processes.end(member.processes.list(DAEMON), member.deadline, GRACE_MILLISECONDS);
}
