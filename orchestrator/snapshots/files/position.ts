import { randomUUID } from 'node:crypto';
import { appendFile, truncate } from 'node:fs/promises';
import { positionColumnOf } from '../../../agents/lib/protocol/spec';
import { isOwnKey, type PositionPlace } from '../../../agents/lib/ovsdb/compare-rows';
import { formatDatabaseFile } from '../../../agents/lib/ovsdb/database-file';
import { Damage } from '../../../agents/lib/ovsdb/records';
import { POSITION_KEY, type Position, type PositionRecord } from '../../../schemas/position';
import { runNiced } from './run-niced';
import type { Scan } from './scan';

export const STOPS_EARLY =
  'ovsdb-tool stops before its end: its rows break an index, a reference or a row limit';

/** Sealed, since no master has written anything beyond it. */
export function beginHistory(
  old: PositionRecord | undefined,
  start: Pick<Position, 'history' | 'term' | 'tag'>,
): PositionRecord {
  const at = { ...start, step: 0, sealed: true };
  return { format: 1, at, forks: old ? [old.at] : [], schemas: old?.schemas ?? [] };
}

/** Appends one transaction, which replaces Baton's own keys and changes nothing else. It gives the global row's UUID. */
export async function appendOwnKeys(
  file: string,
  { wholeBytes, row, lastWrite }: Partial<Scan>,
  place: PositionPlace,
  keys: Record<string, string>,
): Promise<string> {
  const pairs = [...[...(row?.map ?? [])].filter(([key]) => !isOwnKey(key)), ...Object.entries(keys)];
  const uuid = row?.uuid ?? randomUUID();
  const change = { [uuid]: { [positionColumnOf(place)]: ['map', pairs] } };
  if (wholeBytes !== undefined) await truncate(file, wholeBytes);
  await appendFile(
    file,
    formatDatabaseFile({ [place.globalTable]: change, _date: lastWrite, _comment: 'baton' }),
  );
  return uuid;
}

export async function appendPosition(
  file: string,
  scan: Scan,
  place: PositionPlace,
  record: PositionRecord,
): Promise<void> {
  const keys = { [POSITION_KEY]: JSON.stringify(record) };
  await appendOwnKeys(file, { ...scan, lastWrite: Date.now() }, place, keys);
}

/**
 * Has ovsdb-tool load a file that was stamped with `record`. It stops without a word at a transaction that breaks
 * the schema, as a server does, so only finding the stamp shows that it took them all.
 */
export async function verifyLoads(
  file: string,
  { schema }: Scan,
  place: PositionPlace,
  record: PositionRecord,
  signal?: AbortSignal,
): Promise<void> {
  const select = { op: 'select', table: place.globalTable, where: [], columns: [positionColumnOf(place)] };
  const { output, failure } = await runNiced(['query', file, JSON.stringify([schema.name, select])], signal);
  if (failure !== undefined) throw new Damage(`ovsdb-tool cannot load it: ${failure}`);
  if (!output?.includes(record.at.history)) throw new Damage(STOPS_EARLY);
}
