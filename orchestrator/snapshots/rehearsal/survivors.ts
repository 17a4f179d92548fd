import type { Column, OvsdbSchema } from '../../../schemas/ovsdb-schema';
import type { Compacted } from './compacted';
import {
  datumOf,
  type Element,
  elementsOf,
  isSameColumn,
  referencesOf,
  type Row,
  uuidOf,
} from '../../../schemas/datum';

interface StrongReference {
  table: string;
  name: string;
  column: Column;
  side: 0 | 1;
  target: string;
}

type ElementTest = (element: Element) => boolean;

/** The strong references of a schema, which keep the rows of a table that is no root. */
function listStrongReferences({ tables }: OvsdbSchema): StrongReference[] {
  return Object.entries(tables).flatMap(([table, { columns }]) =>
    Object.entries(columns).flatMap(([name, column]) =>
      referencesOf(column).flatMap(({ side, table: target, weak }) =>
        weak ? [] : [{ table, name, column, side, target }],
      ),
    ),
  );
}

const keyOf = ({ table, name, side, target }: StrongReference): string =>
  `${table} ${name} ${side} ${target}`;

/** Which rows and references outlive a conversion. Only tables that the change touches are read, and only UUIDs are held. */
export class Survivors {
  private readonly collected = new Map<string, Set<string>>();
  private readonly uuids = new Map<string, Set<string>>();

  private constructor(
    readonly data: Compacted,
    readonly newer: OvsdbSchema,
  ) {}

  static async find(data: Compacted, newer: OvsdbSchema): Promise<Survivors> {
    const survivors = new Survivors(data, newer);
    const references = listStrongReferences(newer);
    const kept = new Set(references.map(keyOf));
    const suspects = new Set([
      ...listStrongReferences(data.schema).flatMap((reference) =>
        kept.has(keyOf(reference)) ? [] : [reference.target],
      ),
      ...Object.keys(newer.tables).filter((table) => data.schema.tables[table]?.isRoot),
    ]);
    // A set visits what is added to it meanwhile: a row that goes may have been the last to hold another.
    for (const table of suspects) {
      suspects.delete(table);
      if (newer.tables[table]?.isRoot !== false || !(await survivors.collect(table, references))) continue;
      for (const reference of references) if (reference.table === table) suspects.add(reference.target);
    }
    return survivors;
  }

  count(table: string): number {
    return this.data.count(table) - this.countCollected(table);
  }

  countCollected(table: string): number {
    return this.collected.get(table)?.size ?? 0;
  }

  isCollected(table: string, uuid: string): boolean {
    return this.collected.get(table)?.has(uuid) ?? false;
  }

  eachRow(table: string, visit: (uuid: string, row: Row) => void): Promise<void> {
    return this.data.eachRow(table, (uuid, row) => {
      if (!this.isCollected(table, uuid)) visit(uuid, row);
    });
  }

  /** Of all of a table's rows, collected or not. */
  async uuidsOf(table: string): Promise<Set<string>> {
    const known = this.uuids.get(table);
    if (known) return known;
    const found = new Set<string>();
    await this.data.eachRow(table, (uuid) => found.add(uuid));
    this.uuids.set(table, found);
    return found;
  }

  /** Tells the elements of a column whose weak references would dangle. Undefined where none can. */
  async findDangling(table: string, name: string, column: Column): Promise<ElementTest | undefined> {
    const isNew = !isSameColumn(this.data.schema.tables[table]?.columns[name], column);
    const tests: ElementTest[] = [];
    for (const { side, table: target, weak } of referencesOf(column)) {
      if (!weak || (!isNew && this.countCollected(target) === 0)) continue;
      const uuids = await this.uuidsOf(target);
      tests.push((element) => {
        const uuid = uuidOf(element[side]);
        return uuid !== undefined && (!uuids.has(uuid) || this.isCollected(target, uuid));
      });
    }
    return tests.length > 0 ? (element) => tests.some((test) => test(element)) : undefined;
  }

  /** Says whether any more of the table's rows go. As in ovsdb-server, a row cannot hold itself, but a ring holds. */
  private async collect(target: string, references: StrongReference[]): Promise<boolean> {
    const loose = new Set<string>();
    await this.eachRow(target, (uuid) => loose.add(uuid));
    for (const { table, name, column, side } of references.filter(
      (reference) => reference.target === target,
    )) {
      if (loose.size === 0) break;
      await this.eachRow(table, (holder, row) => {
        for (const element of elementsOf(datumOf(row, name), column)) {
          const uuid = uuidOf(element[side]);
          if (uuid !== undefined && uuid !== holder) loose.delete(uuid);
        }
      });
    }
    const more = loose.size > 0;
    for (const uuid of this.collected.get(target) ?? []) loose.add(uuid);
    this.collected.set(target, loose);
    return more;
  }
}
