import {
  BUILT_IN,
  BUILT_IN_PATH,
  DEFAULT_COPIES,
  type Location,
  Locations,
  locationsKey,
} from '../../../schemas/location';
import { type Stored, valueOf } from '../../../schemas/record';
import type { Cib } from '../../../agents/lib/cib/cib';
import { readStored } from '../../../agents/lib/cib/records';
import type { View } from '../../core/backend';
import { refuseUnreadableRecord } from '../../core/decide/progress';
import { Refusal, UsageError } from '../../core/exit';
import { snapshotBackendOf } from '../backends/choose';

export const UNCONFIGURED: Locations = {
  format: 1,
  default: BUILT_IN,
  locations: [{ name: BUILT_IN, kind: 'directory', path: BUILT_IN_PATH, copies: DEFAULT_COPIES }],
};

const orUnconfigured = (stored: Stored<Locations>): Locations | undefined =>
  stored.kind === 'absent' ? UNCONFIGURED : valueOf(stored);

/** Undefined if the record cannot be read, as when a later Baton wrote it. */
export const readLocations = (cib: Cib, resource: string): Locations | undefined =>
  orUnconfigured(readStored(cib, Locations, locationsKey(resource)));

export const isConfigured = (seen: View): boolean =>
  snapshotBackendOf(seen).locations.stored.kind !== 'absent';

export function requireLocations(seen: View): Locations {
  const { name, stored } = snapshotBackendOf(seen).locations;
  const record = orUnconfigured(stored);
  if (!record) throw new Refusal(refuseUnreadableRecord(name));
  return record;
}

export function findLocation(record: Locations, name = record.default): Location {
  const found = record.locations.find((each) => each.name === name);
  if (found) return found;
  const known = record.locations.map((each) => each.name).join(', ');
  throw new UsageError(`there is no location ${JSON.stringify(name)}; this cluster has ${known}`);
}
