import { toDeleteRecord } from '../../../../agents/lib/cib/decide/mends';
import { locationsKey, type LocationStatus } from '../../../../schemas/location';
import type { Finding } from '../../../../schemas/status';
import { joinWords } from '../../../core/decide/shell-words';

/** Notes, since the databases are served all the same. Null is a record that cannot be read. */
export function findLocationNotes(resource: string, locations: LocationStatus[] | null): Finding[] {
  if (locations === null) {
    const why =
      "the record of snapshot locations is damaged, or a later Baton's, so no snapshot can be taken";
    return [
      {
        code: 'locations-unreadable',
        node: null,
        why,
        mend: joinWords(toDeleteRecord(locationsKey(resource))),
      },
    ];
  }
  return locations.flatMap((location) =>
    (location.kind === 's3' ? [{ ...location, node: null }] : location.nodes)
      .filter(({ phase }) => phase === 'Unavailable')
      .map(({ node, reason }) => ({
        code: 'location-unavailable',
        node,
        why: `snapshot location ${location.name} is Unavailable: ${reason ?? 'no reason is known'}`,
        mend: `baton snapshot location validate ${location.name}`,
      })),
  );
}
