import { appendFileSync, existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { formatEvent, HistoryEvent, type NewEvent, trimEvent } from '../../../schemas/history';
import { readRecord, valueOf } from '../../../schemas/record';
import { messageOf } from '../../lib/system/errors';
import { readIfThere } from '../../lib/system/files';
import { withLock } from '../../lib/system/lock';
import { lockFile, type Member, runFile } from './member';

/** A failover has ended by then, or is waiting for something. */
const CALM_MILLISECONDS = 5000;
const HASTE_MILLISECONDS = 500;

// A write to the CIB would lengthen a promote, so events wait in a file for the watcher.
const spoolFile = (member: Member): string => runFile(member, 'events');

export const hasEvents = (member: Member): boolean => existsSync(spoolFile(member));

export function hasFreshEvents(member: Member): boolean {
  const noted = statSync(spoolFile(member), { throwIfNoEntry: false })?.mtimeMs;
  return noted !== undefined && Math.abs(Date.now() - noted) < CALM_MILLISECONDS;
}

export function noteEvent(member: Member, { time = new Date().toISOString(), ...event }: NewEvent): void {
  const whole = trimEvent({ time, node: member.store.node, ...event });
  member.log.info(`history: ${formatEvent(whole)}`);
  try {
    appendFileSync(spoolFile(member), `${JSON.stringify(whole)}\n`);
  } catch (error) {
    member.log.warn(`cannot keep that for the history: ${messageOf(error)}`);
  }
}

/** The caller holds the lock. */
async function writeEvents(member: Member): Promise<void> {
  const file = spoolFile(member);
  const spooled = readIfThere(file);
  if (spooled === undefined) return;
  const events = spooled.split('\n').flatMap((line) => valueOf(readRecord(HistoryEvent, line)) ?? []);
  await member.store.addHistory(events, member.deadline);
  // The watcher notes some events without the lock.
  const since = readIfThere(file)?.slice(spooled.length);
  if (since) writeFileSync(file, since);
  else rmSync(file, { force: true });
}

const complain =
  ({ log }: Member) =>
  (error: unknown): void =>
    log.warn(`cannot write the history: ${messageOf(error)}`);

/**
 * The caller holds the lock. Events wait for the next time if they cannot be written, and while Pacemaker may be
 * on its way to a master, from which any write to the CIB would put it off.
 */
export async function flushEvents(member: Member, hasMaster: boolean): Promise<void> {
  if (hasMaster || !hasFreshEvents(member)) await writeEvents(member).catch(complain(member));
}

/** For an event that explains what Pacemaker is about to be told. It holds that up only briefly. */
export async function recordAtOnce(member: Member, event: NewEvent): Promise<void> {
  noteEvent(member, event);
  const hasty = { ...member, deadline: member.deadline.within(HASTE_MILLISECONDS) };
  await withLock(lockFile(member), hasty.deadline, () => writeEvents(hasty)).catch(complain(member));
}
