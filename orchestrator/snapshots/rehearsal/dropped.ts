import type { Table } from '../../../schemas/ovsdb-schema';
import type { Dropped } from '../../../schemas/rehearsal';
import { datumOf, elementsOf } from '../../../schemas/datum';
import type { Survivors } from './survivors';

type DatumTest = (datum: unknown) => boolean;

async function findDroppedValues(
  survivors: Survivors,
  table: string,
  older: Table,
  newer: Table,
): Promise<Dropped[]> {
  const tallies: { column: string; cause: Dropped['cause']; rows: number; loses: DatumTest }[] = [];
  for (const [column, { ephemeral }] of Object.entries(older.columns)) {
    if (ephemeral) continue;
    const next = newer.columns[column];
    if (!next || next.ephemeral) {
      tallies.push({ column, cause: next ? 'ephemeral' : 'removed', rows: 0, loses: () => true });
      continue;
    }
    const dangles = await survivors.findDangling(table, column, next);
    if (!dangles) continue;
    const loses: DatumTest = (datum) => elementsOf(datum, next).some(dangles);
    tallies.push({ column, cause: 'dangling', rows: 0, loses });
  }
  if (tallies.length === 0) return [];
  await survivors.eachRow(table, (_, row) => {
    for (const tally of tallies) {
      const datum = datumOf(row, tally.column);
      if (datum !== undefined && tally.loses(datum)) tally.rows++;
    }
  });
  return tallies.map(({ column, rows, cause }) => ({ table, column, rows, cause }));
}

/** A row that goes is counted once, and not again for its columns. */
export async function findDropped(survivors: Survivors): Promise<Dropped[]> {
  const { data, newer } = survivors;
  const dropped: Dropped[] = [];
  for (const [table, older] of Object.entries(data.schema.tables)) {
    const next = newer.tables[table];
    if (!next) dropped.push({ table, column: null, rows: data.count(table), cause: 'removed' });
    else if (data.count(table) > 0) {
      dropped.push({ table, column: null, rows: survivors.countCollected(table), cause: 'unreferenced' });
      dropped.push(...(await findDroppedValues(survivors, table, older, next)));
    }
  }
  return dropped.filter(({ rows }) => rows > 0);
}
