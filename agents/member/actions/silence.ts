import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { type Member, runFile } from './member';

// Pacemaker keeps running a monitor that has failed, and each notification of the recovery queues
// behind it. So a daemon is borne for a whole timeout once; after that, its silence is believed at once.

const SECOND_CHANCE_MILLISECONDS = 2000;

const markFile = (member: Member): string => runFile(member, 'silent');

export const wasSilent = (member: Member): boolean => existsSync(markFile(member));

export function noteSilence(member: Member, silent: boolean): void {
  if (silent) writeFileSync(markFile(member), '');
  else rmSync(markFile(member), { force: true });
}

/** The member with as much time as its daemons still deserve. */
export function withPatienceLeft(member: Member): Member {
  return wasSilent(member)
    ? { ...member, deadline: member.deadline.within(SECOND_CHANCE_MILLISECONDS) }
    : member;
}
