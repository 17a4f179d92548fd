import { type BaseType, type Column, type OvsdbSchema, type RawSchema, reduceSchema } from './ovsdb-schema';

// ovsdb-server follows a source whose tables and columns are all its own too, and of the same types. So a server on
// a new schema follows one on an old schema if it is told that the source has just what the two have in common.

const listReferences = (column: Column | undefined): BaseType[] =>
  [column?.key, column?.value].flatMap((base) => (base?.refTable === undefined ? [] : base));

const keeps = (column: Column | undefined, table: string): boolean =>
  listReferences(column).some(({ refTable, weak }) => refTable === table && !weak);

/**
 * A follower that has collected a row passes over the source's later change to it, and with that, in silence, over
 * the rest of that transaction's changes to the table.
 */
function findCollected(old: OvsdbSchema, next: OvsdbSchema): string | undefined {
  const isCollectable = (table: string): boolean => next.tables[table]?.isRoot === false;
  for (const [name, { isRoot, columns }] of Object.entries(old.tables)) {
    if (isRoot && isCollectable(name)) return name;
    for (const [column, before] of Object.entries(columns)) {
      const after = next.tables[name]?.columns[column];
      for (const { refTable = '', weak } of listReferences(before))
        if (!weak && isCollectable(refTable) && !keeps(after, refTable)) return refTable;
    }
  }
  return undefined;
}

/** Why following might lose what a conversion keeps. */
function findDifference(old: OvsdbSchema, next: OvsdbSchema): string | undefined {
  const collected = findCollected(old, next);
  if (collected !== undefined) return `the new schema drops rows of ${collected} that the old one keeps`;
  for (const [table, { columns }] of Object.entries(next.tables)) {
    const before = old.tables[table]?.columns;
    if (!before) continue;
    const common = Object.entries(columns).filter(([name]) => name in before);
    if (common.length === 0) return `${table} keeps none of its columns`;
    for (const [name, column] of common) {
      if (listReferences(column).some(({ refTable = '' }) => !(refTable in old.tables)))
        return `${table}.${name} refers to a new table`;
    }
  }
  return undefined;
}

/** `next`, with only the tables and columns that `old` has too. Throws where following could change the data. */
export function intersectSchemas(old: unknown, next: unknown): RawSchema {
  const before = reduceSchema(old);
  const difference = findDifference(before, reduceSchema(next));
  if (difference !== undefined) throw new Error(difference);
  const { name, version, tables } = next as RawSchema;
  const common = Object.entries(tables).flatMap(([table, { columns, isRoot }]) => {
    const known = before.tables[table]?.columns;
    if (!known) return [];
    const kept = Object.entries(columns).filter(([column]) => column in known);
    return [[table, { columns: Object.fromEntries(kept), isRoot }] as const];
  });
  return { name, version, tables: Object.fromEntries(common) };
}
