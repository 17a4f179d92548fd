import { createHash } from 'node:crypto';
import { formatJson } from '../../../schemas/json';
import type { Column, Table } from '../../../schemas/ovsdb-schema';
import type { Blocker, DatabaseRehearsal } from '../../../schemas/rehearsal';
import { prepareDatumCheck, type Violation } from './decide/check-datum';
import {
  datumOf,
  type Element,
  elementsOf,
  isSameColumn,
  referencesOf,
  type Row,
  uuidOf,
} from '../../../schemas/datum';
import { nameRow } from '../decide/name-row';
import type { Survivors } from './survivors';

/** Of each rule in each table, so that a thousand rows of one kind cannot hide another kind. */
const MOST_NAMED = 20;

type Test<T> = (tested: T, uuid: string) => Violation | undefined;

interface Check {
  columns: string[];
  /** ovsdb-tool reads every row and its strong references, and only then collects garbage. */
  among: 'all' | 'survivors';
  test: Test<Row>;
}

interface Subject {
  survivors: Survivors;
  table: string;
  older: Table;
  newer: Table;
}

async function checkColumn(
  { survivors, table, older }: Subject,
  name: string,
  column: Column,
): Promise<Check[]> {
  const checks: Check[] = [];
  const add = (among: Check['among'], test: Test<unknown>): void => {
    checks.push({ columns: [name], among, test: (row, uuid) => test(datumOf(row, name), uuid) });
  };
  const broken = (datum: unknown, why: string): Violation => ({
    rule: 'reference',
    why: datum === undefined ? `${name} is not set, and must refer to a row` : why,
  });

  if (!isSameColumn(older.columns[name], column)) {
    add('all', prepareDatumCheck(name, older.columns[name], column));
    for (const { side, table: target } of referencesOf(column).filter(({ weak }) => !weak)) {
      const uuids = await survivors.uuidsOf(target);
      add('all', (datum, own) => {
        const all = elementsOf(datum, column).map((element) => uuidOf(element[side]) ?? '');
        const missing = all.find((uuid) => uuid !== own && !uuids.has(uuid));
        return missing === undefined
          ? undefined
          : broken(datum, `${name} refers to ${missing}, which is no row of ${target}`);
      });
    }
  }
  const dangles = column.min > 0 && (await survivors.findDangling(table, name, column));
  if (dangles) {
    add('survivors', (datum) =>
      elementsOf(datum, column).every(dangles)
        ? broken(datum, `${name} must refer to a row, and none of its rows would be left`)
        : undefined,
    );
  }
  return checks;
}

/** Holds six bytes of a hash for each row, not its values. */
async function checkIndex({ survivors, table, older, newer }: Subject, index: string[]): Promise<Check[]> {
  const readers: ((row: Row) => Element[])[] = [];
  let mayBreak = !older.indexes.some((each) => each.join() === index.join());
  for (const [name, column] of Object.entries(newer.columns).filter(([each]) => index.includes(each))) {
    const dangles = await survivors.findDangling(table, name, column);
    mayBreak ||= dangles !== undefined || !isSameColumn(older.columns[name], column);
    readers.push((row) => elementsOf(datumOf(row, name), column).filter((element) => !dangles?.(element)));
  }
  if (!mayBreak || index.includes('_uuid')) return [];

  // A file holds each set in order, so equal values have equal text.
  const hash = (row: Row): number =>
    createHash('sha256')
      .update(formatJson(readers.map((read) => read(row))))
      .digest()
      .readUIntBE(0, 6);
  const hashes = new Float64Array(survivors.count(table));
  let next = 0;
  await survivors.eachRow(table, (_, row) => (hashes[next++] = hash(row)));
  const shared = new Set(
    hashes.sort().filter((each, at) => each === hashes[at + 1] && each !== hashes[at - 1]),
  );
  if (shared.size === 0) return [];
  const why = `another row has the same ${index.join(' and ')}, which must be unique`;
  const test: Test<Row> = (row) => (shared.has(hash(row)) ? { rule: 'index', why } : undefined);
  return [{ columns: index, among: 'survivors', test }];
}

function checkRowLimit({ survivors, table, newer: { maxRows } }: Subject): Check[] {
  const rows = survivors.count(table);
  if (maxRows === undefined || rows <= maxRows) return [];
  const why = `it is one of ${rows} rows, and the most allowed is ${maxRows}`;
  return [{ columns: [], among: 'survivors', test: () => ({ rule: 'max-rows', why }) }];
}

async function listChecks(subject: Subject): Promise<Check[]> {
  const checks: Check[] = [];
  for (const [name, column] of Object.entries(subject.newer.columns)) {
    // No file holds a new column, so only its default can be at fault, and only as a reference.
    if (subject.older.columns[name] || (column.min > 0 && referencesOf(column).length > 0))
      checks.push(...(await checkColumn(subject, name, column)));
  }
  for (const index of subject.newer.indexes) checks.push(...(await checkIndex(subject, index)));
  return [...checks, ...checkRowLimit(subject)];
}

/** The rows that the new schema forbids, each with the first rule that it breaks. */
export async function findBlockers(
  survivors: Survivors,
): Promise<Pick<DatabaseRehearsal, 'blockers' | 'blockerCount'>> {
  const blockers: Blocker[] = [];
  let blockerCount = 0;
  for (const [table, newer] of Object.entries(survivors.newer.tables)) {
    const older = survivors.data.schema.tables[table];
    if (!older || survivors.data.count(table) === 0) continue;
    const checks = await listChecks({ survivors, table, older, newer });
    if (checks.length === 0) continue;
    const counts = new Map<Blocker['rule'], number>();
    await survivors.data.eachRow(table, (uuid, row) => {
      for (const { columns, among, test } of checks) {
        const violation =
          among === 'survivors' && survivors.isCollected(table, uuid) ? undefined : test(row, uuid);
        if (!violation) continue;
        const count = (counts.get(violation.rule) ?? 0) + 1;
        counts.set(violation.rule, count);
        if (count <= MOST_NAMED) blockers.push({ table, uuid, ...violation, columns, row: nameRow(row) });
        blockerCount++;
        return;
      }
    });
  }
  return { blockers, blockerCount };
}
