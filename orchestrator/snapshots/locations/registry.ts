import {
  BUILT_IN,
  BUILT_IN_PATH,
  DEFAULT_COPIES,
  type Location,
  Locations,
  locationsKey,
} from '../../../schemas/location';
import { valueOf } from '../../../schemas/record';
import type { Cib } from '../../backends/pacemaker/cib';
import { readStored } from '../../backends/pacemaker/records';
import { CommandError, Exit, Refusal } from '../../core/exit';

export const UNCONFIGURED: Locations = {
  format: 1,
  default: BUILT_IN,
  locations: [{ name: BUILT_IN, kind: 'directory', path: BUILT_IN_PATH, copies: DEFAULT_COPIES }],
};

/** Undefined if the record cannot be read, as when a later Baton wrote it. */
export function readLocations(cib: Cib, resource: string): Locations | undefined {
  const stored = readStored(cib, Locations, locationsKey(resource));
  return stored.kind === 'absent' ? UNCONFIGURED : valueOf(stored);
}

export function requireLocations(cib: Cib, resource: string): Locations {
  const locations = readLocations(cib, resource);
  if (locations) return locations;
  const why = `this version of Baton cannot read the record ${locationsKey(resource)}`;
  throw new Refusal({ code: 'unreadable-record', why });
}

export function findLocation(record: Locations, name = record.default): Location {
  const found = record.locations.find((each) => each.name === name);
  if (found) return found;
  const known = record.locations.map((each) => each.name).join(', ');
  throw new CommandError(
    Exit.usage,
    `there is no location ${JSON.stringify(name)}; this cluster has ${known}`,
  );
}
