import type { Cib } from '../../../../agents/lib/cib/cib';
import { listStored, readStored } from '../../../../agents/lib/cib/records';
import { commandsKey } from '../../../../schemas/command-history';
import { History, type HistoryEvent } from '../../../../schemas/history';
import { historyKey } from '../../../../schemas/names';
import { type Stored, valueOf } from '../../../../schemas/record';

export const readHistory = (cib: Cib, key: string): Stored<History> => readStored(cib, History, key);

/** The names of the resource's records of history. */
export function listHistories(cib: Cib, resource: string): string[] {
  // The prefix of `ovn` is also that of a resource named `ovn.2`.
  const isMembers = (name: string): boolean =>
    name.startsWith(historyKey(resource, '')) &&
    (valueOf(readHistory(cib, name))?.events ?? []).every(({ node }) => name === historyKey(resource, node));
  return listStored(cib)
    .map(({ name }) => name)
    .filter((name) => name === commandsKey(resource) || isMembers(name));
}

/** Every writer's events, oldest first, and the names of the properties that could not be read. */
export function mergeHistories(cib: Cib, resource: string): { events: HistoryEvent[]; unreadable: string[] } {
  const names = listHistories(cib, resource);
  const events = names.flatMap((name) => valueOf(readHistory(cib, name))?.events ?? []);
  return {
    events: events.sort((a, b) => a.time.localeCompare(b.time, 'en')),
    unreadable: names.filter((name) => readHistory(cib, name).kind === 'unreadable'),
  };
}
