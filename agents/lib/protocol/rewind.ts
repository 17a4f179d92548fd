import { commandsKey } from '../../../schemas/command-history';
import { Floor } from '../../../schemas/floor';
import { addEvents, COMMANDS_KEPT, History, type HistoryEvent } from '../../../schemas/history';
import { Lagging, laggingKey } from '../../../schemas/lagging';
import { floorKey, historyKey } from '../../../schemas/names';
import { formatRecord, readRecord, valueOf } from '../../../schemas/record';
import { isInForce, readLagging } from './lagging';
import { isAhead } from './positions';

// Rule 6. Two records only ever grow: the floor, and the list of commands, which every change by an operator
// lengthens. If the CIB has less of either than this node has seen, someone has put an older CIB in its place.
// The lists of lagging members count by themselves, since a master that has died cannot write its list again.

/** The texts of a resource's records, by name. */
export type Records = Record<string, string>;

const readFloor = (records: Records, resource: string): Floor | undefined =>
  valueOf(readRecord(Floor, records[floorKey(resource)]));

/** Undefined if they cannot be read. */
function readCommands(records: Records, resource: string): HistoryEvent[] | undefined {
  const stored = readRecord(History, records[commandsKey(resource)]);
  return stored.kind === 'absent' ? [] : valueOf(stored)?.events;
}

/** The names of the commands' history and of the members'. */
const listHistories = (records: Records, resource: string): string[] => [
  commandsKey(resource),
  ...Object.keys(records).filter((name) => name.startsWith(historyKey(resource, ''))),
];

const historyOf = (floor: Floor | undefined): string | undefined =>
  Object.values(floor?.positions ?? {})[0]?.history;

const isLower = (floor: Floor, than: Floor): boolean =>
  floor.term < than.term ||
  Object.entries(than.positions).some(([key, position]) => isAhead(position, floor.positions[key]));

/** Whether both tell of one event, as those of two clusters do not. */
function shareEvent(found: Records, kept: Records, resource: string): boolean {
  const listTimes = (records: Records): string[] =>
    listHistories(records, resource).flatMap(
      (name) => valueOf(readRecord(History, records[name]))?.events.map(({ time }) => time) ?? [],
    );
  const known = new Set(listTimes(kept));
  return listTimes(found).some((time) => known.has(time));
}

function lacksFloorOrCommands(found: Records, kept: Records, resource: string): boolean {
  const [floor, keptFloor] = [readFloor(found, resource), readFloor(kept, resource)];
  const [commands, last] = [readCommands(found, resource), readCommands(kept, resource)?.at(-1)];
  const hasEarlier = commands?.some(({ time }) => last !== undefined && time <= last.time) ?? false;
  const histories = [historyOf(floor), historyOf(keptFloor)];
  const isOtherData = !histories.includes(undefined) && histories[0] !== histories[1];
  // The node has been moved to another cluster, unless a command has given this one other data.
  if (isOtherData && !(last && shareEvent(found, kept, resource))) return false;

  if (commands) {
    // By its time, since forgetting a node rewords events.
    const at = commands.findLastIndex(({ time }) => time === last?.time);
    // Only a full list has dropped its oldest.
    if (last && at < 0) return hasEarlier || commands.length < COMMANDS_KEPT;
    // A command that this node has not seen may have taken the floor away, as `adopt --revert` does.
    if (at < commands.length - 1) return false;
  }
  if (!keptFloor) return false;
  if (floor) return isLower(floor, keptFloor);
  // To delete the floor alone is how an operator starts over.
  const missing = Object.keys(kept).filter((name) => found[name] === undefined);
  return missing.includes(floorKey(resource)) && missing.length > 1;
}

/** The kept lists that still bar a member, and that the CIB lacks or has an earlier one of. */
function findLostLagging(found: Records, kept: Records, resource: string): Records {
  const lost: Records = {};
  for (const [node, record] of Object.entries(readLagging(kept, resource))) {
    const name = laggingKey(resource, node);
    if (found[name] === kept[name]) continue;
    const present = readRecord(Lagging, found[name]);
    if (present.kind === 'unreadable' || (valueOf(present)?.serial ?? 0) >= record.serial) continue;
    const floors = [found, kept].flatMap((records) => readFloor(records, resource) ?? []);
    if (floors.every((floor) => isInForce(record, floor))) lost[name] = kept[name] ?? '';
  }
  return lost;
}

/** Whether `found`, in the CIB, is older than what this node has `kept`. */
export const isRewound = (found: Records, kept: Records, resource: string): boolean =>
  lacksFloorOrCommands(found, kept, resource) ||
  Object.keys(findLostLagging(found, kept, resource)).length > 0;

/** What the CIB should hold after a rewind: this node's copy, but for a floor, events or lists that have been added since. */
export function mergeRecords(found: Records, kept: Records, resource: string): Records {
  if (!lacksFloorOrCommands(found, kept, resource))
    return { ...found, ...findLostLagging(found, kept, resource) };
  const merged = { ...kept };
  const keptLagging = readLagging(kept, resource);
  for (const [node, { serial }] of Object.entries(readLagging(found, resource))) {
    const name = laggingKey(resource, node);
    if (serial >= (keptLagging[node]?.serial ?? 0)) merged[name] = found[name] ?? '';
  }
  const [floor, keptFloor] = [readFloor(found, resource), readFloor(kept, resource)];
  const text = found[floorKey(resource)];
  const isNewer = !floor || !keptFloor || (historyOf(floor) !== undefined && !isLower(floor, keptFloor));
  if (text !== undefined && isNewer) merged[floorKey(resource)] = text;

  for (const name of listHistories(found, resource)) {
    const [own, theirs] = [kept, found].map((records) => valueOf(readRecord(History, records[name])));
    const later = theirs?.events.filter(({ time }) => time > (own?.events.at(-1)?.time ?? '')) ?? [];
    if (later.length > 0)
      merged[name] = formatRecord(
        addEvents(own, later, name === commandsKey(resource) ? COMMANDS_KEPT : undefined),
      );
  }
  return merged;
}
