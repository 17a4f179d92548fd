import * as z from 'zod/mini';
import { Floor } from '../../../../schemas/floor';
import { floorKey } from '../../../../schemas/names';
import { formatRecord, readRecord, valueOf } from '../../../../schemas/record';
import { raiseToSeal } from '../../../lib/protocol/floor';
import { runFile } from '../../../lib/system/run-folder';
import type { Store } from '../../ports/ports';
import type { Host } from '../member';

// Rule 6. A demote whose seal all the backups hold leaves the floor to the watcher's next look, or to stop.

const OwedFloor = z.pick(Floor, { positions: true, holders: true });

const owedFile = (host: Host): string => runFile(host, 'owed-floor');

export const oweFloor = (host: Host, owed: z.infer<typeof OwedFloor>): void =>
  host.files.replace(owedFile(host), JSON.stringify(owed));

/** By compare-and-swap, since the next master may be raising it further. */
export async function raiseOwedFloor(host: Host, store: Store, tries = 3): Promise<void> {
  const owed = valueOf(readRecord(OwedFloor, host.files.read(owedFile(host))));
  if (!owed) return;
  const name = floorKey(host.invocation.resource);
  const found = await store.readRecords(host.deadline);
  const raised = raiseToSeal(valueOf(readRecord(Floor, found?.records[name])), owed.positions, owed.holders);
  try {
    if (found && raised)
      await store.replaceRecords(
        found.cib,
        { ...found.records, [name]: formatRecord(raised) },
        host.deadline,
      );
  } catch (error) {
    if (tries > 1) return raiseOwedFloor(host, store, tries - 1);
    throw error;
  }
  host.files.remove(owedFile(host));
}
