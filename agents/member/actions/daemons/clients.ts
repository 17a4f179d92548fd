import { messageOf } from '../../../lib/system/errors';
import { runFile } from '../../../lib/system/run-folder';
import { noteEvent } from '../history/events';
import { forDatabases, type Member } from '../member';
import { control, setListeners } from './servers';

// The VIP starts after promote. Until then, a server that is to listen on it logs two errors whenever it wakes.

/** An action that is a process of its own waits for the lock for longer than this. */
const ARRIVAL_MILLISECONDS = 2500;

export const lacksVip = ({ spec: { vip, clientAddress }, network }: Member): boolean =>
  clientAddress === vip && !network.isOwnAddress(vip);

/** Returns once the VIP is here, or late, or `isOver`. */
export async function awaitVip({ spec, network, deadline }: Member, isOver: () => boolean): Promise<void> {
  await deadline.within(ARRIVAL_MILLISECONDS).until(() => isOver() || network.isOwnAddress(spec.vip), 5);
}

/**
 * Opens the clients' listeners once they can bind. If the VIP is late they open all the same, so that nothing
 * of Baton's need be there when it comes. The caller holds the lock, and a failure is left to the watcher's next look.
 */
export async function listenOnArrival(member: Member, isCalledOff: () => boolean): Promise<void> {
  await awaitVip(member, isCalledOff);
  if (isCalledOff()) return;
  await setListeners(member, ['clients'], true).catch((error: unknown) =>
    member.log.warn(`cannot let clients in yet: ${messageOf(error)}`),
  );
}

/** ovsdb-server retries a failed bind only when something wakes it, which left alone is every 2.5 s. */
export async function wakeOnArrival(member: Member, isOver: () => boolean): Promise<void> {
  if (member.spec.clientAddress !== member.spec.vip) return;
  await member.deadline.until(() => isOver() || !lacksVip(member), 10);
  await forDatabases(member, 'all', (database) =>
    control(member, database, (server) => server.version()),
  ).catch(() => undefined);
}

// Rule 9. While this mark stands, no step opens a master's listeners again.
const markFile = (member: Member): string => runFile(member, 'shut-out');

export const isShutOut = (member: Member): boolean => member.files.exists(markFile(member));

export const endShutOut = (member: Member): void => member.files.remove(markFile(member));

/** Needs no lock, whose holder may be waiting for a CIB that no longer answers. */
export async function shutClientsOut(member: Member, silent: string[]): Promise<void> {
  member.files.write(markFile(member), '');
  const why = `this master has not heard from ${silent.join(', ')} for a second`;
  noteEvent(member, { who: 'agent', what: 'cut-off', why, result: 'shut its clients out' });
  await setListeners(member, ['clients', 'local'], false);
}
