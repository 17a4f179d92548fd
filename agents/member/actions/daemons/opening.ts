import { runFile } from '../../../lib/system/run-folder';
import type { Member } from '../member';

// Rule 6. The watcher first looks at a new master's files up to a round after clients were let in, so promote leaves
// it word of how they were before. The first line is the term's tag.

const fileOf = (member: Member): string => runFile(member, 'opening');

/** Before the term is in the data. */
export const noteUnopened = (member: Member, tag: string): void => member.files.write(fileOf(member), tag);

/** Just before the first client is let in. */
export function noteOpening(member: Member, tag: string): void {
  const stamps = member.spec.databases.map(({ file }) => member.files.stamp(file));
  member.files.write(fileOf(member), [tag, ...stamps].join('\n'));
}

/** The files' stamps from then. None if no one has been let in, and undefined if no promote here has begun this term. */
export function readOpening(member: Member, tag: string): string[] | undefined {
  const [noted, ...stamps] = member.files.read(fileOf(member))?.split('\n') ?? [];
  return noted === tag ? stamps : undefined;
}
