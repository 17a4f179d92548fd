import { createHash } from 'node:crypto';
import { POSITION_KEY, PositionRecord } from '../../../schemas/position';
import { readRecord, valueOf } from '../../../schemas/record';
import type { State } from '../../../schemas/lost-writes';
import { positionColumnOf } from '../protocol/spec';
import { type PositionPlace, withoutPosition } from './compare-rows';
import { type RowState, formatRow } from './decide/row-state';
import type { Replay } from './replay';

// The states through which a database file has passed. Members of different versions compare these digests, so
// their spelling must never change.

/** A row is hashed anew for each change among this many of the last records. */
const LONGEST_TRAIL = 8192;

const formatData = (row: RowState | undefined, table: string, place: PositionPlace): string | undefined =>
  row && formatRow(withoutPosition(row, table, place));

export function readPosition(globalRow: RowState, place: PositionPlace): PositionRecord | undefined {
  const pairs = [...(globalRow.get(positionColumnOf(place))?.values() ?? [])];
  const text = pairs.find(([key]) => key === POSITION_KEY)?.[1];
  return valueOf(readRecord(PositionRecord, typeof text === 'string' ? text : undefined));
}

/** By a term's tag, the first record after which the file was in that term. */
export async function findTerms(data: Replay, place: PositionPlace): Promise<Map<string, number>> {
  const terms = new Map<string, number>();
  for (const [table, , changes] of data.listRows([place.globalTable])) {
    for await (const { record, row } of data.listVersions(table, changes)) {
      const tag = row && readPosition(row, place)?.at.tag;
      if (tag !== undefined) terms.set(tag, Math.min(record, terms.get(tag) ?? record));
    }
  }
  return terms;
}

/**
 * The states after the records from `first` to `last`, the newest first. A record that changes only the position gives no
 * new state, and the trail ends where a backup was wiped to be filled again.
 */
export async function traceStates(
  data: Replay,
  place: PositionPlace,
  { first = 0, last = data.records - 1 } = {},
): Promise<State[]> {
  const oldest = Math.max(first, last - LONGEST_TRAIL);
  if (last < oldest) return [];
  // A digest is the exclusive or of its rows' hashes, so each row can be followed by itself.
  const steps = new BigUint64Array(last - oldest + 1);
  for (const [table, uuid, all] of data.listRows()) {
    const changes = all.filter(({ record }) => record <= last);
    const from = changes.findLast(({ record }) => record <= oldest)?.record ?? 0;
    let before = 0n;
    for await (const { record, row } of data.listVersions(table, changes)) {
      if (record < from) continue;
      const text = formatData(row, table, place);
      const hash =
        text === undefined
          ? 0n
          : createHash('sha1').update(`${table} ${uuid} ${text}`).digest().readBigUInt64BE();
      const at = Math.max(0, record - oldest);
      steps[at] = (steps[at] ?? 0n) ^ before ^ hash;
      before = hash;
    }
  }
  let [digest, trail] = [0n, [] as State[]];
  for (const [at, step] of steps.entries()) {
    digest ^= step;
    if (digest === 0n) trail = [];
    else if (step !== 0n) trail.push({ record: oldest + at, digest: digest.toString(36) });
  }
  return trail.reverse();
}

/** By table, how many rows are not as they were after the record `since`. */
export async function countChangedRows(
  data: Replay,
  place: PositionPlace,
  since: number,
): Promise<Record<string, number>> {
  const counts = new Map<string, number>();
  for (const [table, , changes] of data.listRows()) {
    const earlier = changes.filter(({ record }) => record <= since);
    if (earlier.length === changes.length) continue;
    const [then, now] = [await data.readRow(table, earlier), await data.readRow(table, changes)];
    if (formatData(then, table, place) !== formatData(now, table, place))
      counts.set(table, (counts.get(table) ?? 0) + 1);
  }
  return Object.fromEntries(counts);
}
