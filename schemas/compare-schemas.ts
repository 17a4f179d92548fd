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

function* pairUp<T>(older: Record<string, T>, newer: Record<string, T>): Generator<[string, T?, T?]> {
  const find = (all: Record<string, T>, name: string): T | undefined =>
    Object.hasOwn(all, name) ? all[name] : undefined;
  const added = Object.keys(newer).filter((name) => !Object.hasOwn(older, name));
  for (const name of Object.keys(older).concat(added).sort())
    yield [name, find(older, name), find(newer, name)];
}

/** Both are sorted. */
function without(members: string[], others: string[]): string[] {
  let at = 0;
  return members.filter((member) => {
    while ((others[at] ?? member) < member) at++;
    return others[at] !== member;
  });
}

function describeChange(name: string, older: unknown, newer: unknown): string[] {
  if (older === newer) return [];
  const [before, after] = [older, newer].map((value) => (value === undefined ? 'none' : formatJson(value)));
  return before === after ? [] : [`${name} ${before ?? ''} -> ${after ?? ''}`];
}

function describeEnum(side: string, older: string[] | undefined, newer: string[] | undefined): string[] {
  if (!older || !newer) {
    const members = (older ?? newer)?.join(', ');
    return members === undefined ? [] : [`${side} is ${newer ? 'now' : 'no longer'} limited to ${members}`];
  }
  const [gained, lost] = [without(newer, older), without(older, newer)];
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

function* compareTable(table: string, older: Table, newer: Table): Generator<Difference> {
  const detail = (['isRoot', 'maxRows', 'indexes'] as const)
    .flatMap((setting) => describeChange(setting, older[setting], newer[setting]))
    .join('; ');
  if (detail) yield { kind: 'table-changed', table, detail };
  for (const [column, before, after] of pairUp(older.columns, newer.columns)) {
    const details = before && after && describeColumn(before, after).join('; ');
    if (details === undefined) yield { kind: after ? 'column-added' : 'column-removed', table, column };
    else if (details) yield { kind: 'column-changed', table, column, detail: details };
  }
}

function* listDifferences({ older, newer }: SchemaPair): Generator<Difference> {
  if (older.version !== newer.version)
    yield { kind: 'version-changed', detail: `${older.version || 'none'} -> ${newer.version || 'none'}` };
  for (const [table, before, after] of pairUp(older.tables, newer.tables)) {
    if (before && after) yield* compareTable(table, before, after);
    else yield { kind: after ? 'table-added' : 'table-removed', table };
  }
}

function listChanges(pair: SchemaPair): SchemaChange[] {
  // Many changes are told in the same words.
  const details = new Map<string, string>();
  return Array.from(listDifferences(pair), ({ kind, table = null, column = null, detail = '' }) => {
    if (!details.has(detail)) details.set(detail, detail);
    return {
      database: pair.newer.name,
      kind,
      table,
      column,
      detail: details.get(detail) ?? detail,
      blocksNewFollowingOld: BLOCKS_NEW.includes(kind),
      blocksOldFollowingNew: BLOCKS_OLD.includes(kind),
    };
  });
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
