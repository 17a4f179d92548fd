import {
  BUILT_IN,
  BUILT_IN_PATH,
  DEFAULT_COPIES,
  type Location,
  Locations,
  locationsKey,
} from '../../../schemas/location';
import { valueOf } from '../../../schemas/record';
import type { Cib } from '../../../agents/lib/cib/cib';
import { readStored } from '../../../agents/lib/cib/records';
import { requireReadable } from '../../backends/pacemaker/records';
import { UsageError } from '../../core/exit';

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

export const requireLocations = (cib: Cib, resource: string): Locations =>
  requireReadable(cib, Locations, locationsKey(resource)) ?? UNCONFIGURED;

export function findLocation(record: Locations, name = record.default): Location {
  const found = record.locations.find((each) => each.name === name);
  if (found) return found;
  const known = record.locations.map((each) => each.name).join(', ');
  throw new UsageError(`there is no location ${JSON.stringify(name)}; this cluster has ${known}`);
}
