import { type HistoryEvent, RECORDS_RESTORED } from '../../../../schemas/history';
import { locationsKey, type LocationStatus } from '../../../../schemas/location';
import type { Finding } from '../../../../schemas/status';
import { parseTime } from '../../../../schemas/time';
import { deleteRecord, finding } from './finding';

// Notes from the records of the history and of the snapshot locations: the databases are served all the same.

const NOTED_MILLISECONDS = 24 * 3_600_000;
/** A second node adds what only it had seen. */
const MOST_NOTED = 3;

/** `events` are the history, oldest first. */
export function findRecordNotes(events: HistoryEvent[], now: number): Finding[] {
  return events
    .filter(({ what, time }) => what === RECORDS_RESTORED && now - parseTime(time) < NOTED_MILLISECONDS)
    .slice(-MOST_NOTED)
    .map(({ node, time, why, result }) =>
      finding(RECORDS_RESTORED, `at ${time} ${why}; ${result}`, null, node),
    );
}

/** Null is a record that cannot be read. */
export function findLocationNotes(resource: string, locations: LocationStatus[] | null): Finding[] {
  if (locations === null) {
    const why =
      "the record of snapshot locations is damaged, or a later Baton's, so no snapshot can be taken";
    return [finding('locations-unreadable', why, deleteRecord(locationsKey(resource)))];
  }
  return locations.flatMap((location) =>
    (location.kind === 's3' ? [{ ...location, node: null }] : location.nodes)
      .filter(({ phase }) => phase === 'Unavailable')
      .map(({ node, reason }) => {
        const why = `snapshot location ${location.name} is Unavailable: ${reason ?? 'no reason is known'}`;
        return finding(
          'location-unavailable',
          why,
          `baton snapshot location validate ${location.name}`,
          node,
        );
      }),
  );
}
