import { type Element, elementsOf, type Row, uuidOf } from '../../../../schemas/datum';
import type { Column, Table } from '../../../../schemas/ovsdb-schema';

/** A row's columns that do not hold their default, each with its elements by the text of their keys. */
export type RowState = Map<string, Map<string, Element>>;

const formatAtom = (atom: unknown): string =>
  typeof atom === 'string' ? JSON.stringify(atom) : (uuidOf(atom) ?? String(atom));

const readElements = (datum: unknown, column: Column): Map<string, Element> =>
  new Map(elementsOf(datum, column).map((element) => [formatAtom(element[0]), element]));

/** The same for equal values, in whatever order and form they were written. */
function formatColumn(elements: Map<string, Element> | undefined): string {
  const texts = [...(elements ?? [])].map(([key, [, value]]) =>
    value === undefined ? key : `${key}=${formatAtom(value)}`,
  );
  return texts.sort().join();
}

export const formatRow = (row: RowState): string =>
  [...row]
    .map(([name, elements]) => `${name}:${formatColumn(elements)}`)
    .sort()
    .join(' ');

/** As OVS's ovsdb_datum_apply_diff: an element that is there goes, unless it comes with another value. */
function toggle(elements: Map<string, Element>, diff: Map<string, Element>): Map<string, Element> {
  for (const [key, element] of diff) {
    const old = elements.get(key);
    if (old && formatAtom(old[1]) === formatAtom(element[1])) elements.delete(key);
    else elements.set(key, element);
  }
  return elements;
}

/**
 * Applies what one record says of a row to `row`, in place. In a record with `_is_diff`, a column that may hold several
 * elements lists those that come, go or change, unless the row is new.
 */
export function applyChange(row: RowState | undefined, change: Row, table: Table, isDiff: boolean): RowState {
  const state: RowState = row ?? new Map<string, Map<string, Element>>();
  for (const [name, datum] of Object.entries(change)) {
    const column = Object.hasOwn(table.columns, name) ? table.columns[name] : undefined;
    if (!column) throw new Error(`a row has a column ${JSON.stringify(name)} that its schema lacks`);
    if (column.ephemeral) continue;
    const [given, standard] = [readElements(datum, column), readElements(undefined, column)];
    const isToggled = row && isDiff && column.max !== 1;
    const elements = isToggled ? toggle(state.get(name) ?? new Map(standard), given) : given;
    if (elements.size === standard.size && formatColumn(elements) === formatColumn(standard))
      state.delete(name);
    else state.set(name, elements);
  }
  return state;
}

export function listChangedColumns(a: RowState, b: RowState): string[] {
  const names = [...new Set([...a.keys(), ...b.keys()])];
  return names.filter((name) => formatColumn(a.get(name)) !== formatColumn(b.get(name))).sort();
}

/** The columns that hold one atom. */
export function listAtoms(row: RowState): Row {
  const atoms = [...row].flatMap(([name, elements]) => {
    const [only] = elements.size === 1 ? elements.values() : [];
    return only?.length === 1 ? [[name, only[0]] as const] : [];
  });
  return Object.fromEntries(atoms);
}
