import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { judgeSchema } from '../../../../../agents/profiles/ovsdb-set/decide/judge-schema';
import { parseSchema, reduceSchema } from '../../../../../schemas/ovsdb-schema';
import { INVENTORY, MAP } from '../inventory';

const PLACING = { globalTable: 'Depot', positionColumn: 'labels', listensThroughHelper: true };

function judge(depot: object, columns: object = {}, placing: object = {}) {
  const { Depot } = INVENTORY.tables;
  const tables = {
    ...INVENTORY.tables,
    Depot: { ...Depot, ...depot, columns: { ...Depot.columns, ...columns } },
  };
  return judgeSchema(reduceSchema({ ...INVENTORY, tables }), { ...PLACING, ...placing });
}

const column = (key: object, more = {}) => ({ type: { key, ...more } });

test('a root table of one row with a map of strings will do', () => {
  const harmless = {
    optional: column({ type: 'uuid', refTable: 'Item' }, { min: 0 }),
    level: column({ type: 'integer', minInteger: -1, maxInteger: 1 }),
    mode: column({ type: 'string', enum: ['set', ['', 'on']] }),
  };
  expect(judge({}, harmless)).toBeUndefined();
});

test.each([
  ['Inventory has no table Global', {}, {}, { globalTable: 'Global' }],
  ['Inventory has no table constructor', {}, {}, { globalTable: 'constructor' }],
  ['Depot has no column external_ids', {}, {}, { positionColumn: 'external_ids' }],
  ['Depot must be a root table with maxRows 1', { maxRows: undefined }, {}, {}],
  ['Depot must be a root table with maxRows 1', { isRoot: false }, {}, {}],
  ['Depot.owner must be a map', {}, {}, { positionColumn: 'owner' }],
  ['Depot.labels must be a map', {}, { labels: { ...MAP, ephemeral: true } }, {}],
  ['Depot.labels must be a map', {}, { labels: { ...MAP, mutable: false } }, {}],
  ['Depot.labels must be a map', {}, { labels: { type: { ...MAP.type, max: 4 } } }, {}],
  [
    'Depot.labels must be a map',
    {},
    { labels: { type: { ...MAP.type, value: { type: 'string', maxLength: 9 } } } },
    {},
  ],
  ['since first has no valid default', {}, { first: column({ type: 'uuid', refTable: 'Item' }) }, {}],
  ['since size has no valid default', {}, { size: column({ type: 'integer', minInteger: 1 }) }, {}],
  ['since mode has no valid default', {}, { mode: column({ type: 'string', enum: 'on' }) }, {}],
])('says: %s', (why, depot, columns, placing) => {
  expect(judge(depot, columns, placing)).toMatch(RegExp(`^position_tables: .*${why}`));
});

test('a Connection table is asked for only where it is to be used', () => {
  expect(judge({}, {}, { listensThroughHelper: false })).toMatch(
    /^use_connection_table: Depot has no column/,
  );
});

test.for([
  ['ovn-ic-nb', 'IC_NB_Global'],
  ['ovn-ic-sb', 'IC_SB_Global'],
  ['ovn-sb', 'SB_Global'],
])('%s will do, with its Connection table', ([name, globalTable], { skip }) => {
  const file = `/usr/share/ovn/${name}.ovsschema`;
  skip(!existsSync(file), `${file} is not installed`);
  expect(
    judgeSchema(parseSchema(readFileSync(file, 'utf8')), {
      globalTable: globalTable!,
      positionColumn: 'external_ids',
    }),
  ).toBeUndefined();
});
