import { formatEvent, HistoryEvent, type NewEvent, trimEvent } from '../../../../schemas/history';
import { readRecord, valueOf } from '../../../../schemas/record';
import { messageOf } from '../../../lib/system/errors';
import { runFile } from '../../../lib/system/run-folder';
import { type Member, whileLocked, within } from '../member';

/** A failover has ended by then, or is waiting for something. */
const CALM_MILLISECONDS = 5000;
const HASTE_MILLISECONDS = 500;

// A write to the CIB would lengthen a promote, so events wait in a file for the watcher.
const spoolFile = (member: Member): string => runFile(member, 'events');

export const hasEvents = (member: Member): boolean => member.files.exists(spoolFile(member));

export function hasFreshEvents(member: Member): boolean {
  const noted = member.files.statIfThere(spoolFile(member))?.mtimeMs;
  return noted !== undefined && Math.abs(member.clock.now() - noted) < CALM_MILLISECONDS;
}

export function noteEvent(
  member: Member,
  { time = new Date(member.clock.now()).toISOString(), ...event }: NewEvent,
): void {
  const whole = trimEvent({ time, node: member.store.node, ...event });
  member.log.info(`history: ${formatEvent(whole)}`);
  try {
    member.files.append(spoolFile(member), `${JSON.stringify(whole)}\n`);
  } catch (error) {
    member.log.warn(`cannot keep that for the history: ${messageOf(error)}`);
  }
}

/** The caller holds the lock. */
async function writeEvents(member: Member): Promise<void> {
  const file = spoolFile(member);
  const spooled = member.files.read(file);
  if (spooled === undefined) return;
  const events = spooled.split('\n').flatMap((line) => valueOf(readRecord(HistoryEvent, line)) ?? []);
  await member.store.addHistory(events, member.deadline);
  // The watcher notes some events without the lock.
  const since = member.files.read(file)?.slice(spooled.length);
  if (since) member.files.write(file, since);
  else member.files.remove(file);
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
export async function flushAtOnce(member: Member): Promise<void> {
  const hasty = within(member, HASTE_MILLISECONDS);
  await whileLocked(member, hasty.deadline, () => writeEvents(hasty)).catch(complain(member));
}
