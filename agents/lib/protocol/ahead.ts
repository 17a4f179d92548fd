import { type Ahead, AheadRecord } from '../../../schemas/ahead';
import { readRecord, valueOf } from '../../../schemas/record';
import { updateKey } from '../../../schemas/update-record';
import type { Records } from './rewind';

/** The request to convert ahead, unless it has lapsed or its update is over. */
export function readAhead(records: Records, resource: string, now: number): Ahead | undefined {
  const { ahead, finished } = valueOf(readRecord(AheadRecord, records[updateKey(resource)])) ?? {};
  return finished === undefined && ahead && ahead.until > now ? ahead : undefined;
}
