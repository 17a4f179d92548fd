import { POSITION_KEY } from '../../../schemas/position';
import { RECORD_PREFIX } from '../../../schemas/raft';
import { type DatabaseSpec, positionColumnOf } from '../protocol/spec';
import { BUCKETS } from './change-index';
import { listChangedColumns, type RowState } from './decide/row-state';
import type { Replay } from './replay';

/** Where a database keeps its position. */
export type PositionPlace = Pick<DatabaseSpec, 'globalTable' | 'positionColumn'>;

export interface Difference {
  table: string;
  uuid: string;
  a: RowState | undefined;
  b: RowState | undefined;
  /** Those that differ, if both have the row. */
  columns: string[];
}

/** The position, and a RAFT cluster's records, are Baton's own and no one's write. */
export const isOwnKey = (key: unknown): boolean =>
  key === POSITION_KEY || (typeof key === 'string' && key.startsWith(RECORD_PREFIX));

export function withoutPosition(row: RowState, table: string, place: PositionPlace): RowState {
  if (table !== place.globalTable) return row;
  const [column, rest] = [positionColumnOf(place), new Map(row)];
  const pairs = [...(row.get(column) ?? [])].filter(([, [key]]) => !isOwnKey(key));
  if (pairs.length > 0) rest.set(column, new Map(pairs));
  else rest.delete(column);
  return rest;
}

/** The rows that differ, table by table. A column that one schema lacks holds its default there. */
export async function* compareRows(
  first: Replay,
  second: Replay,
  place: PositionPlace,
): AsyncGenerator<Difference> {
  for (const table of [...new Set([...first.listTables(), ...second.listTables()])].sort()) {
    const bare = (row: RowState | undefined): typeof row => row && withoutPosition(row, table, place);
    for (let bucket = 0; bucket < BUCKETS; bucket++) {
      const [left, right] = [first.listChanges(table, bucket), second.listChanges(table, bucket)];
      for (const uuid of new Set([...left.keys(), ...right.keys()])) {
        const a = bare(await first.readRow(table, left.get(uuid)));
        const b = bare(await second.readRow(table, right.get(uuid)));
        const columns = a && b ? listChangedColumns(a, b) : [];
        if (columns.length > 0 || !a !== !b) yield { table, uuid, a, b, columns };
      }
    }
  }
}
