import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatDatabaseFile } from '../../../../agents/lib/ovsdb/database-file';
import { findBlockers } from '../../../../orchestrator/snapshots/rehearsal/blockers';
import { Compacted } from '../../../../orchestrator/snapshots/rehearsal/compacted';
import { findDropped } from '../../../../orchestrator/snapshots/rehearsal/dropped';
import { Survivors } from '../../../../orchestrator/snapshots/rehearsal/survivors';
import { reduceSchema } from '../../../../schemas/ovsdb-schema';
import { buildSchema, folderForTest, HAS_OVSDB, id, POSITIONED, ref } from './databases';

// Three tables of up to three rows, with the same columns. The old schema takes any of the rows; the new one has a few changes.

const TABLES = ['A', 'B', 'C'];
const many = (key) => ({ key, min: 0, max: 'unlimited' });
const to = (refTable, refType = 'strong') => ({ type: 'uuid', refTable, refType });
const next = (table: string) => TABLES[(TABLES.indexOf(table) + 1) % 3]!;

const olderTypes = (table: string) => ({
  word: 'string',
  number: 'integer',
  ratio: 'real',
  words: many('string'),
  pairs: { ...many('string'), value: 'integer' },
  holds: many(to(next(table))),
  peers: many(to(table)),
  sees: many(to(next(next(table)), 'weak')),
});
const COLUMNS = Object.keys(olderTypes('A'));

const anyTable = fc.constantFrom(...TABLES);
const bases = {
  string: fc.constantFrom(
    'string',
    ...[{ enum: ['set', ['a', 'éé']] }, { maxLength: 2 }, { minLength: 2 }].map((more) => ({
      type: 'string',
      ...more,
    })),
  ),
  number: fc.constantFrom(
    ...['integer', 'real', 'boolean', { type: 'real', maxReal: 1.25 }],
    ...[{ minInteger: 1 }, { maxInteger: 1 }, { enum: ['set', [1, 2]] }].map((more) => ({
      type: 'integer',
      ...more,
    })),
  ),
};
const shaped = (base) =>
  fc
    .tuple(base, fc.constantFrom(0, 1), fc.constantFrom(1, 2, 'unlimited'))
    .map(([key, min, max]) => ({ key, min, max }));

const change = anyTable.chain((table) => {
  const retype = (columns: string[], type) => fc.record({ column: fc.constantFrom(...columns), type });
  const reference = (target) =>
    fc.tuple(target, fc.constantFrom('strong', 'weak')).map(([name, kind]) => to(name, kind));
  const sized = fc.tuple(shaped(bases.string), bases.number).map(([type, value]) => ({ ...type, value }));
  const kinds: fc.Arbitrary<object>[] = [
    retype(['word', 'words', 'added'], shaped(bases.string)),
    retype(['number', 'ratio'], shaped(bases.number)),
    retype(['pairs'], sized),
    retype(COLUMNS, fc.oneof(shaped(bases.string), sized)),
    retype(['holds'], shaped(reference(fc.constant(next(table))))),
    retype(['sees'], shaped(reference(fc.constant(next(next(table)))))),
    retype(['holds', 'peers', 'sees', 'added'], shaped(reference(anyTable))),
    fc.record({ remove: fc.constantFrom(...COLUMNS, 'holds', 'holds') }),
    fc.record({ isRoot: fc.boolean() }),
    fc.constant({ isRoot: false }),
    fc.record({ maxRows: fc.constantFrom(1, 2) }),
    fc.record({ index: fc.subarray(COLUMNS, { minLength: 1, maxLength: 2 }) }),
  ];
  return fc.oneof(...kinds).map((each) => ({ table, ...each }));
});

const word = fc.constantFrom('', 'a', 'éé', '"}\\');
const some = (item) => fc.uniqueArray(item, { maxLength: 2 });
const slots = some(fc.nat(2));
const row = fc.record({
  word,
  number: fc.nat(3),
  ratio: fc.constantFrom(0, 1, 1.5),
  words: some(word),
  pairs: some(word),
  holds: slots,
  peers: fc.oneof(fc.constant([]), slots),
  sees: slots,
});
const cases = fc.record({
  roots: fc.subarray(['B', 'C']),
  rows: fc.array(fc.array(row, { minLength: 1, maxLength: 3 }), { minLength: 3, maxLength: 3 }),
  changes: fc.array(change, { minLength: 1, maxLength: 3 }),
});

function buildTables(roots: string[], changes) {
  const tables = {};
  for (const name of TABLES) {
    const columns = Object.fromEntries(
      Object.entries(olderTypes(name)).map(([column, type]) => [column, { type }]),
    );
    const table = {
      isRoot: ['A', ...roots].includes(name),
      columns,
      maxRows: undefined,
      indexes: [] as string[][],
    };
    for (const { column, type, remove, isRoot, maxRows, index } of changes.filter(
      (each) => each.table === name,
    )) {
      if (column) columns[column] = { type };
      if (remove) Reflect.deleteProperty(columns, remove);
      if (index) table.indexes.push(index);
      Object.assign(table, { isRoot: isRoot ?? table.isRoot, maxRows: maxRows ?? table.maxRows });
    }
    tables[name] = {
      ...table,
      indexes: table.indexes.filter((index) => index.every((column) => column in columns)),
    };
  }
  return tables;
}

function buildRows(rows) {
  const number = (table: string, slot: number) => 10 * TABLES.indexOf(table) + slot + 1;
  const refs = (table: string, chosen: number[]) => [
    'set',
    chosen
      .filter((slot) => slot < rows[TABLES.indexOf(table)].length)
      .map((slot) => ref(number(table, slot))),
  ];
  const build = (table: string, each) => ({
    ...each,
    words: ['set', each.words],
    pairs: ['map', each.pairs.map((key) => [key, key.length])],
    holds: refs(next(table), each.holds),
    peers: refs(table, each.peers),
    sees: refs(next(next(table)), each.sees),
  });
  return Object.fromEntries(
    TABLES.map((table, at) => [
      table,
      Object.fromEntries(rows[at].map((each, slot) => [id(number(table, slot)), build(table, each)])),
    ]),
  );
}

const readRows = (file: string) => JSON.parse(readFileSync(file, 'utf8').split('\n')[3]!);
const tool = (...words: string[]) => spawnSync('ovsdb-tool', words, { encoding: 'utf8' });
const countRefs = (datum) => JSON.stringify(datum ?? null).split('"uuid"').length;

const RUNS = Number(process.env.BATON_REHEARSAL_RUNS ?? 300);

test.skipIf(!HAS_OVSDB)(
  'rows are blamed exactly when ovsdb-tool fails, and what it drops is foretold',
  { timeout: RUNS * 1000 },
  async () => {
    const folder = folderForTest();
    const [file, schemaFile, converted] = ['old.db', 'new.ovsschema', 'new.db'].map((name) =>
      join(folder, name),
    ) as [string, string, string];
    const seen = new Set<string>();
    const property = fc.asyncProperty(cases, async ({ roots, rows, changes }) => {
      writeFileSync(
        file,
        formatDatabaseFile(buildSchema(buildTables(roots, [])), { Global: POSITIONED, ...buildRows(rows) }),
      );
      expect(tool('compact', file).status).toBe(0);
      const newer = buildSchema(buildTables(roots, changes));
      writeFileSync(schemaFile, JSON.stringify(newer));
      rmSync(converted, { force: true });
      const { status, stderr } = tool('convert', file, schemaFile, converted);
      const [before, after] = [readRows(file), status === 0 ? readRows(converted) : {}];
      expect(before.Global).toBeDefined();

      const { blockers, dropped } = await Compacted.use(file, undefined, async (data) => {
        const survivors = await Survivors.find(data, reduceSchema(newer));
        return { ...(await findBlockers(survivors)), dropped: await findDropped(survivors) };
      });
      expect(blockers.length > 0, `${stderr} ${JSON.stringify(blockers)}`).toBe(!after.Global);
      for (const { rule } of blockers) seen.add(rule);
      if (!after.Global) return;

      const lost = TABLES.flatMap((table) => {
        const kept = Object.keys(after[table] ?? {});
        const loses = (uuid: string, column: string) => {
          const [was, is] = [before, after].map((each) => each[table][uuid][column]);
          return column in newer.tables[table].columns ? countRefs(is) < countRefs(was) : was !== undefined;
        };
        return [
          { table, column: null, rows: Object.keys(before[table] ?? {}).length - kept.length },
          ...COLUMNS.toSorted().map((column) => ({
            table,
            column,
            rows: kept.filter((uuid) => loses(uuid, column)).length,
          })),
        ];
      });
      expect(dropped).toMatchObject(lost.filter((each) => each.rows > 0));
      for (const { cause } of dropped) seen.add(cause);
    });
    await fc.assert(property, { seed: 2509, numRuns: RUNS });
    expect([...seen].sort().join(' ')).toBe(
      'dangling enum index length max-rows range reference removed size type unreferenced',
    );
  },
);
