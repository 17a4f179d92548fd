import type * as z from 'zod/mini';
import type { Cib } from '../../../agents/lib/cib/cib';
import { readStored } from '../../../agents/lib/cib/records';
import { Floor } from '../../../schemas/floor';
import { floorKey } from '../../../schemas/names';
import type { Observed } from '../../../schemas/observed';
import { type Stored, valueOf } from '../../../schemas/record';
import { heartbeatAttribute, updateKey, UpdateRecord } from '../../../schemas/update-record';
import { refuseUnreadableRecord } from '../../core/decide/progress';
import { Refusal } from '../../core/exit';
import { ToolError } from '../../nodes/tool-call';
import { isLive, runTool } from '../../nodes/tools';

export const readFloor = (cib: Cib, resource: string): Stored<Floor> =>
  readStored(cib, Floor, floorKey(resource));

export function requireReadable<T>(cib: Cib, definition: z.ZodMiniType<T>, name: string): T | undefined {
  const stored = readStored(cib, definition, name);
  if (stored.kind !== 'unreadable') return valueOf(stored);
  throw new Refusal(refuseUnreadableRecord(name));
}

export const requireReadableFloor = (cib: Cib, resource: string): Floor | undefined =>
  requireReadable(cib, Floor, floorKey(resource));

/** attrd has no value, and says so as an error, until one has been written. */
async function readHeartbeat(resource: string, token: string): Promise<number | undefined> {
  if (!isLive()) return undefined;
  const query = ['--query', '--all', `--name=${heartbeatAttribute(resource)}`];
  const text = await runTool('attrd_updater', query).catch((error: unknown) => {
    if (error instanceof ToolError) return '';
    throw error;
  });
  const beats = [...text.matchAll(/value="(\w+)\.(\d+)"/g)].filter(([, holder]) => holder === token);
  return beats.length > 0 ? Math.max(...beats.map(([, , time]) => Number(time))) : undefined;
}

export async function readUpdate(
  cib: Cib,
  resource: string,
): Promise<Pick<Observed, 'update' | 'updateUnreadable'>> {
  const stored = readStored(cib, UpdateRecord, updateKey(resource));
  if (stored.kind !== 'read') return stored.kind === 'unreadable' ? { updateUnreadable: true } : {};
  const record = stored.value;
  return {
    update: { record, heartbeat: record.lease && (await readHeartbeat(resource, record.lease.token)) },
  };
}
