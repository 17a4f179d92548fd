import { randomUUID } from 'node:crypto';
import { appendFile, truncate } from 'node:fs/promises';
import { positionColumnOf } from '../../../agents/lib/protocol/spec';
import type { PositionPlace } from '../../../agents/lib/ovsdb/compare-rows';
import { formatDatabaseFile } from '../../../agents/lib/ovsdb/database-file';
import { Damage } from '../../../agents/lib/ovsdb/records';
import { POSITION_KEY, type Position, type PositionRecord } from '../../../schemas/position';
import { runNiced } from './run-niced';
import type { Scan } from './scan';

/** Sealed, since no master has written anything beyond it. */
export function beginHistory(
  old: PositionRecord | undefined,
  start: Pick<Position, 'history' | 'term' | 'tag'>,
): PositionRecord {
  const at = { ...start, step: 0, sealed: true };
  return { format: 1, at, forks: old ? [old.at] : [], schemas: old?.schemas ?? [] };
}

/** Appends one transaction, which gives the file another position and changes nothing else. */
export async function appendPosition(
  file: string,
  { wholeBytes, row }: Scan,
  place: PositionPlace,
  record: PositionRecord,
): Promise<void> {
  const pairs = [...new Map(row?.map).set(POSITION_KEY, JSON.stringify(record))];
  const change = { [row?.uuid ?? randomUUID()]: { [positionColumnOf(place)]: ['map', pairs] } };
  const transaction = { [place.globalTable]: change, _date: Date.now(), _comment: 'baton snapshot restore' };
  await truncate(file, wholeBytes);
  await appendFile(file, formatDatabaseFile(transaction));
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
  if (!output?.includes(record.at.history))
    throw new Damage('ovsdb-tool stops before its end: its rows break an index, a reference or a row limit');
}
