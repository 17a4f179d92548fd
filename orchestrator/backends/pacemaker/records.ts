import { readStored } from '../../../agents/lib/cib/records';
import { Floor } from '../../../schemas/floor';
import { floorKey } from '../../../schemas/names';
import { type Stored, valueOf } from '../../../schemas/record';
import { Refusal } from '../../core/exit';
import type { Cib } from './cib';

export { findStored, listStored, readStored, storing } from '../../../agents/lib/cib/records';

export const readFloor = (cib: Cib, resource: string): Stored<Floor> =>
  readStored(cib, Floor, floorKey(resource));

/** A floor that cannot be read may be a later Baton's, and must not be written over. */
export function requireReadableFloor(cib: Cib, resource: string): Floor | undefined {
  const stored = readFloor(cib, resource);
  if (stored.kind !== 'unreadable') return valueOf(stored);
  const why = `this version of Baton cannot read the record ${floorKey(resource)}`;
  throw new Refusal({ code: 'unreadable-record', why });
}
