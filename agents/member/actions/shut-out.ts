import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { noteEvent } from './history';
import { type Member, runFile } from './member';
import { setListeners } from './server';

// Rule 9. While this mark stands, no step opens a master's listeners again.
const markFile = (member: Member): string => runFile(member, 'shut-out');

export const isShutOut = (member: Member): boolean => existsSync(markFile(member));

export const endShutOut = (member: Member): void => rmSync(markFile(member), { force: true });

/** Needs no lock, whose holder may be waiting for a CIB that no longer answers. */
export async function shutClientsOut(member: Member, silent: string[]): Promise<void> {
  writeFileSync(markFile(member), '');
  const why = `this master has not heard from ${silent.join(', ')} for a second`;
  noteEvent(member, { who: 'agent', what: 'cut-off', why, result: 'shut its clients out' });
  await setListeners(member, ['clients', 'local'], false);
}
