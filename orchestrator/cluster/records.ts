import { readProperty } from '../../agents/pacemaker/properties';
import { Floor } from '../../schemas/floor';
import { floorProperty } from '../../schemas/names';
import { type Stored, valueOf } from '../../schemas/record';
import { Refusal } from '../exit';
import type { Cib } from './cib';

export { findProperty, listProperties, readProperty, storing } from '../../agents/pacemaker/properties';

export const readFloor = (cib: Cib, resource: string): Stored<Floor> =>
  readProperty(cib, Floor, floorProperty(resource));

/** A floor that cannot be read may be a later Baton's, and must not be written over. */
export function requireReadableFloor(cib: Cib, resource: string): Floor | undefined {
  const stored = readFloor(cib, resource);
  if (stored.kind !== 'unreadable') return valueOf(stored);
  const why = `this version of Baton cannot read the cluster property ${floorProperty(resource)}`;
  throw new Refusal({ code: 'unreadable-record', why });
}
