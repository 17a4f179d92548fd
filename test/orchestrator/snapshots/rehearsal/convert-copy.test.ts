import { describe, expect, test } from 'vitest';
import { convertRows, HAS_OVSDB, id, IDS, ref } from './databases';

const root = (columns, settings = {}) => ({ isRoot: true, columns, ...settings });
const set = (key, more = {}) => ({ type: { key, min: 0, max: 'unlimited', ...more } });
const refTo = (refTable, refType = 'strong') => ({ type: 'uuid', refTable, refType });
const text = { type: 'string' };
const SECRET = 'hunter2';

describe.skipIf(!HAS_OVSDB)('with ovsdb-tool', () => {
  test.each([
    ['type', 'string', 'integer', SECRET, 'a holds a value of type string, and must be integer'],
    ['type', IDS.type, 'string', ['map', [['psk', SECRET]]], 'a holds a value, and is no longer a map'],
    [
      'enum',
      'string',
      { key: { type: 'string', enum: 'x' } },
      SECRET,
      'a holds a value, which is not one of "x"',
    ],
    [
      'range',
      'integer',
      { key: { type: 'integer', maxInteger: 2n ** 60n } },
      2n ** 60n + 1n,
      'a holds 1152921504606846977, and the most allowed is 1152921504606846976',
    ],
    [
      'length',
      'string',
      { key: { type: 'string', maxLength: 7 } },
      `${SECRET}😀`,
      'a holds text of length 8, and the most allowed is 7',
    ],
    [
      'size',
      set('string').type,
      'string',
      ['set', [SECRET, 'b']],
      'a holds 2 values, and the most allowed is 1',
    ],
    [
      'reference',
      'uuid',
      { key: refTo('Global') },
      ref(9),
      `a refers to ${id(9)}, which is no row of Global`,
    ],
    [
      'reference',
      set(refTo('Global')).type,
      { key: refTo('Global', 'weak') },
      ['set', []],
      'a is not set, and must refer to a row',
    ],
  ])('names the row that breaks a %s rule, and no secret (%#)', async (rule, older, newer, a, why) => {
    const table = (type) => ({ T: root({ name: text, a: { type } }) });
    const result = await convertRows(table(older), table(newer), { T: { [id(1)]: { name: 'one', a } } });
    expect(result.failure).toBeDefined();
    expect(result.blockers).toEqual([
      { table: 'T', uuid: id(1), rule, columns: ['a'], why, row: { name: 'one' } },
    ]);
    if (rule !== 'enum') expect(result.failure).not.toContain(SECRET);
  });

  test('a new index blocks the rows that share a value, though ovsdb-tool exits with 0', async () => {
    const rows = { [id(1)]: { name: 'twin' }, [id(2)]: { name: 'twin' }, [id(3)]: { name: 'single' } };
    const result = await convertRows(
      { T: root({ name: text }) },
      { T: root({ name: text }, { indexes: [['name']] }) },
      { T: rows },
    );
    expect(result.blockers.map(({ uuid, rule }) => `${uuid} ${rule}`).sort()).toEqual([
      `${id(1)} index`,
      `${id(2)} index`,
    ]);
  });

  test('counts every blocking row, and names a few', async () => {
    const rows = Object.fromEntries(
      Array.from({ length: 9000 }, (_, at) => [id(at + 1), { name: `"{é\\${at}` }]),
    );
    const result = await convertRows(
      { T: root({ name: text }) },
      { T: root({ name: text }, { maxRows: 1 }) },
      { T: rows },
    );
    expect([result.blockerCount, result.blockers.length]).toEqual([9000, 20]);
  });

  test('a schema with no place for the position is blocked, with no row to blame', async () => {
    const result = await convertRows({}, { Global: root({ name: text }) }, {});
    expect(result).toMatchObject({
      failure: expect.stringContaining("Global's external_ids"),
      blockerCount: 0,
    });
  });

  test('drops what is removed, and what only that held; a default is no data', async () => {
    const rest = { Child: { columns: { leaves: set(refTo('Leaf')) } }, Leaf: { columns: { name: text } } };
    const kept = { watched: set(refTo('Leaf', 'weak')), own: set(refTo('Leaf')) };
    const older = {
      T: root({ ...kept, children: set(refTo('Child')), note: text, state: text }),
      Gone: root({ name: text }),
      Unused: root({ name: text }),
      ...rest,
    };
    const result = await convertRows(
      older,
      { T: root({ ...kept, state: { ...text, ephemeral: true } }), ...rest },
      {
        T: { [id(1)]: { children: ref(2), watched: ref(3), own: ref(4), note: '', state: 'up' } },
        Child: { [id(2)]: { leaves: ['set', [ref(3), ref(4)]] } },
        Leaf: { [id(3)]: {}, [id(4)]: {} },
        Gone: { [id(5)]: {} },
      },
    );
    expect(result.failure).toBeUndefined();
    expect(result.dropped.map((each) => Object.values(each).join(' '))).toEqual([
      'Child  1 unreferenced',
      'Gone  1 removed',
      'Leaf  1 unreferenced',
      'T children 1 removed',
      'T state 1 ephemeral',
      'T watched 1 dangling',
    ]);
  });
});
