import { formatJson } from './json';
import { type BaseType, type Column, identifySchema, type OvsdbSchema, type Table } from './ovsdb-schema';
import type { SchemaChange, SchemaDiff } from './schema-diff';

// ovsdb-server follows a source only if it has each of the source's tables and columns, and each such
// column is defined in exactly the same way. It looks at neither versions nor a table's own settings.

export interface SchemaPair {
  older: OvsdbSchema;
  newer: OvsdbSchema;
}

type Difference = Pick<SchemaChange, 'kind'> & { table?: string; column?: string; detail?: string };

const BLOCKS_NEW: Difference['kind'][] = ['table-removed', 'column-removed', 'column-changed'];
const BLOCKS_OLD: Difference['kind'][] = ['table-added', 'column-added', 'column-changed'];

function pairUp<T>(older: Record<string, T>, newer: Record<string, T>): [string, T?, T?][] {
  const [before, after] = [new Map(Object.entries(older)), new Map(Object.entries(newer))];
  return [...new Set([...before.keys(), ...after.keys()])]
    .sort()
    .map((name) => [name, before.get(name), after.get(name)]);
}

function describeChange(name: string, older: unknown, newer: unknown): string[] {
  const [before, after] = [older, newer].map((value) => (value === undefined ? 'none' : formatJson(value)));
  return before === after ? [] : [`${name} ${before ?? ''} -> ${after ?? ''}`];
}

function describeEnum(side: string, older: string[] | undefined, newer: string[] | undefined): string[] {
  if (!older || !newer) {
    const members = (older ?? newer)?.join(', ');
    return members === undefined ? [] : [`${side} is ${newer ? 'now' : 'no longer'} limited to ${members}`];
  }
  const [before, after] = [new Set(older), new Set(newer)];
  const gained = newer.filter((member) => !before.has(member));
  const lost = older.filter((member) => !after.has(member));
  return [
    ...(gained.length > 0 ? [`${side} gains ${gained.join(', ')}`] : []),
    ...(lost.length > 0 ? [`${side} loses ${lost.join(', ')}`] : []),
  ];
}

function describeBase(side: string, older: BaseType | undefined, newer: BaseType | undefined): string[] {
  return [
    ...describeChange(`${side} type`, older?.type, newer?.type),
    ...describeEnum(side, older?.enum, newer?.enum),
    ...describeChange(`${side} minimum`, older?.min, newer?.min),
    ...describeChange(`${side} maximum`, older?.max, newer?.max),
    ...describeChange(`${side} refers to`, older?.refTable, newer?.refTable),
    ...describeChange(`${side} reference is weak`, older?.weak ?? false, newer?.weak ?? false),
  ];
}

function describeColumn(older: Column, newer: Column): string[] {
  return [
    ...describeBase(older.value || newer.value ? 'key' : 'value', older.key, newer.key),
    ...describeBase('value', older.value, newer.value),
    ...describeChange('fewest elements', older.min, newer.min),
    ...describeChange('most elements', older.max, newer.max),
    ...describeChange('ephemeral', older.ephemeral, newer.ephemeral),
    ...describeChange('mutable', older.mutable, newer.mutable),
  ];
}

function compareTable(table: string, older: Table, newer: Table): Difference[] {
  const detail = (['isRoot', 'maxRows', 'indexes'] as const)
    .flatMap((setting) => describeChange(setting, older[setting], newer[setting]))
    .join('; ');
  const columns = pairUp(older.columns, newer.columns).flatMap(([column, before, after]): Difference[] => {
    if (!before || !after) return [{ kind: after ? 'column-added' : 'column-removed', table, column }];
    const details = describeColumn(before, after);
    return details.length > 0 ? [{ kind: 'column-changed', table, column, detail: details.join('; ') }] : [];
  });
  return detail ? [{ kind: 'table-changed', table, detail }, ...columns] : columns;
}

function listChanges({ older, newer }: SchemaPair): SchemaChange[] {
  const differences = pairUp(older.tables, newer.tables).flatMap(([table, before, after]): Difference[] =>
    before && after
      ? compareTable(table, before, after)
      : [{ kind: after ? 'table-added' : 'table-removed', table }],
  );
  if (older.version !== newer.version) {
    differences.unshift({
      kind: 'version-changed',
      detail: `${older.version || 'none'} -> ${newer.version || 'none'}`,
    });
  }
  return differences.map(({ kind, table = null, column = null, detail = '' }) => ({
    database: newer.name,
    kind,
    table,
    column,
    detail,
    blocksNewFollowingOld: BLOCKS_NEW.includes(kind),
    blocksOldFollowingNew: BLOCKS_OLD.includes(kind),
  }));
}

function judge(changes: SchemaChange[]): Omit<SchemaDiff, 'databases' | 'changes'> {
  return {
    identical: changes.length === 0,
    newFollowsOld: !changes.some((change) => change.blocksNewFollowingOld),
    oldFollowsNew: !changes.some((change) => change.blocksOldFollowingNew),
  };
}

/** Each pair is two schemas of one database. The verdict at the top holds for all of them together. */
export function compareSchemas(pairs: SchemaPair[]): SchemaDiff {
  const compared = pairs.map((pair) => ({ ...pair, changes: listChanges(pair) }));
  const all = compared.flatMap(({ changes }) => changes);
  const databases = compared.map(({ older, newer, changes }) => ({
    name: newer.name,
    old: identifySchema(older),
    new: identifySchema(newer),
    ...judge(changes),
  }));
  return { ...judge(all), databases, changes: all };
}
