import { runFile } from '../../../lib/system/run-folder';
import { type Member, within } from '../member';

// Each notification queues behind a running monitor, even one that has failed before. So a slow daemon is borne for
// one timeout, of which only the last monitor waits its part; after that, its silence is believed at once.

const SECOND_CHANCE_MILLISECONDS = 2000;

const markFile = (member: Member): string => runFile(member, 'silent');
const slowFile = (member: Member): string => runFile(member, 'slow');

export const wasSilent = (member: Member): boolean => member.files.exists(markFile(member));

export function noteSilence(member: Member, silent: boolean): void {
  if (silent) member.files.write(markFile(member), '');
  else member.files.remove(markFile(member));
  member.files.remove(slowFile(member));
}

export function noteSlowness(member: Member): void {
  if (!member.files.exists(slowFile(member))) member.files.write(slowFile(member), '');
}

export function renewSlowness(member: Member): void {
  if (member.files.exists(slowFile(member))) member.files.write(slowFile(member), '');
}

/** For how long the member has left a monitor's questions unanswered, if it has. */
export function measureSlowness(member: Member): number | undefined {
  const since = member.files.statIfThere(slowFile(member))?.mtimeMs;
  return since === undefined ? undefined : Math.abs(member.clock.now() - since);
}

/** What is left of the one timeout for which a slow member is borne. */
export const measurePatience = (member: Member): number =>
  Math.max(member.deadline.left - (measureSlowness(member) ?? 0), SECOND_CHANCE_MILLISECONDS);

/** Whether the next monitor comes early enough to do the waiting. */
export const mayPutOff = (member: Member): boolean =>
  !member.invocation.isProbe &&
  !wasSilent(member) &&
  measurePatience(member) > member.invocation.intervalMilliseconds + SECOND_CHANCE_MILLISECONDS;

/** The member with as much time as its daemons still deserve. */
export function limitAfterSilence(member: Member): Member {
  return wasSilent(member) ? within(member, SECOND_CHANCE_MILLISECONDS) : member;
}
