import type * as z from 'zod/mini';
import type { Cib } from '../../../agents/lib/cib/cib';
import { readStored } from '../../../agents/lib/cib/records';
import { Floor } from '../../../schemas/floor';
import { floorKey } from '../../../schemas/names';
import { type Stored, valueOf } from '../../../schemas/record';
import { Refusal } from '../../core/exit';

export const readFloor = (cib: Cib, resource: string): Stored<Floor> =>
  readStored(cib, Floor, floorKey(resource));

/** A record that cannot be read may be a later Baton's, and must not be written over. */
export function requireReadable<T>(cib: Cib, definition: z.ZodMiniType<T>, name: string): T | undefined {
  const stored = readStored(cib, definition, name);
  if (stored.kind !== 'unreadable') return valueOf(stored);
  throw new Refusal({
    code: 'unreadable-record',
    why: `this version of Baton cannot read the record ${name}`,
  });
}

export const requireReadableFloor = (cib: Cib, resource: string): Floor | undefined =>
  requireReadable(cib, Floor, floorKey(resource));
