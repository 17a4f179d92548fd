import { formatJson } from './json';
import type { BaseType, Column } from './ovsdb-schema';

// RFC 7047, section 5.1: a value is a bare atom, ["set", [atom…]] or ["map", [[key, value]…]].

export type Row = Record<string, unknown>;

/** An atom of a set, or a key and its value. */
export type Element = [key: unknown, value?: unknown];

const DEFAULT_ATOM = {
  integer: 0,
  real: 0,
  boolean: false,
  string: '',
  uuid: ['uuid', '00000000-0000-0000-0000-000000000000'],
};

const unwrap = (datum: unknown, kind: 'set' | 'map'): unknown[] | undefined =>
  Array.isArray(datum) && datum[0] === kind ? (datum[1] as unknown[]) : undefined;

export const isMap = (datum: unknown): boolean => unwrap(datum, 'map') !== undefined;

export const uuidOf = (atom: unknown): string | undefined =>
  Array.isArray(atom) && atom[0] === 'uuid' ? String(atom[1]) : undefined;

export const datumOf = (row: Row, name: string): unknown =>
  Object.hasOwn(row, name) ? row[name] : undefined;

/** What `column` would hold. A row that lacks the datum gets that column's default. */
export function elementsOf(datum: unknown, { key, value, min }: Column): Element[] {
  if (datum !== undefined) {
    return (
      (unwrap(datum, 'map') as Element[] | undefined) ??
      (unwrap(datum, 'set') ?? [datum]).map((atom) => [atom])
    );
  }
  if (min === 0) return [];
  return [value ? [DEFAULT_ATOM[key.type], DEFAULT_ATOM[value.type]] : [DEFAULT_ATOM[key.type]]];
}

export interface Reference {
  /** Its place in an element. */
  side: 0 | 1;
  table: string;
  weak: boolean;
}

export function referencesOf({ key, value }: Column): Reference[] {
  const of = (base: BaseType | undefined, side: 0 | 1): Reference[] =>
    base?.refTable === undefined ? [] : [{ side, table: base.refTable, weak: base.weak ?? false }];
  return [...of(key, 0), ...of(value, 1)];
}

export const isSameColumn = (older: Column | undefined, newer: Column): boolean =>
  formatJson(older) === formatJson(newer);
