import { runFile } from '../../../lib/system/run-folder';
import { type Member, within } from '../member';

// Pacemaker keeps running a monitor that has failed, and each notification of the recovery queues
// behind it. So a daemon is borne for a whole timeout once; after that, its silence is believed at once.

const SECOND_CHANCE_MILLISECONDS = 2000;

const markFile = (member: Member): string => runFile(member, 'silent');

export const wasSilent = (member: Member): boolean => member.files.exists(markFile(member));

export function noteSilence(member: Member, silent: boolean): void {
  if (silent) member.files.write(markFile(member), '');
  else member.files.remove(markFile(member));
}

/** The member with as much time as its daemons still deserve. */
export function limitAfterSilence(member: Member): Member {
  return wasSilent(member) ? within(member, SECOND_CHANCE_MILLISECONDS) : member;
}
