import { formatJson } from './json';
import type { RawBase, RawColumn, RawSchema, RawTable } from './ovsdb-schema';

// What ovsdb-tool demands of a schema beyond its shape. It is asked only of files that an operator gives: what a
// server runs is valid by that server's rules, which a later release may widen.

const ID = /^[A-Za-z_]\w*$/;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const UINT_MAX = 2 ** 32 - 1;

type Base = Exclude<RawBase, string>;
type Faults = Generator<string, void>;

/** The pair of bounds that each type may have, unless it has an enum. */
const BOUNDS = {
  integer: ['minInteger', 'maxInteger'],
  real: ['minReal', 'maxReal'],
  string: ['minLength', 'maxLength'],
  boolean: [],
  uuid: [],
} as const;

const isNumber = (value: unknown): value is number | bigint =>
  typeof value === 'bigint' || Number.isFinite(value);

const isWhole = (value: unknown, lowest: number | bigint, highest: number | bigint): boolean =>
  isNumber(value) && Number.isInteger(Number(value)) && value >= lowest && value <= highest;

const IS_ATOM: Record<Base['type'], (value: unknown) => boolean> = {
  integer: (value) => isWhole(value, -(2n ** 63n), 2n ** 63n - 1n),
  real: isNumber,
  boolean: (value) => typeof value === 'boolean',
  // OVS's JSON has neither a NUL nor half of a surrogate pair.
  string: (value) => typeof value === 'string' && !/[\0\p{Cs}]/u.test(value),
  uuid: (value) =>
    Array.isArray(value) &&
    value.length === 2 &&
    value[0] === 'uuid' &&
    typeof value[1] === 'string' &&
    UUID.test(value[1]),
};

const show = (value: unknown): string => formatJson(value).slice(0, 100);

function* checkMembers(place: string, found: object, allowed: readonly string[]): Faults {
  for (const name of Object.keys(found)) {
    if (!allowed.includes(name)) yield `${place} has ${show(name)}, but may have only ${allowed.join(', ')}`;
  }
}

function* checkName(place: string, name: string): Faults {
  if (!ID.test(name) || name.startsWith('_'))
    yield `${place} has the name ${show(name)}; a name is a letter, and then letters, digits or _`;
}

function* checkEnum(place: string, { type, enum: given }: Base): Faults {
  const isSet = Array.isArray(given) && given.length === 2 && given[0] === 'set';
  const members: unknown[] = isSet && Array.isArray(given[1]) ? given[1] : [given];
  if (members.length === 0) yield `${place} is empty`;
  const seen = new Set<unknown>();
  for (const member of members) {
    if (!IS_ATOM[type](member)) yield `${place} has ${show(member)}, which is no ${type}`;
    const value = type === 'uuid' ? formatJson(member).toLowerCase() : member;
    if (seen.has(value)) yield `${place} has ${show(member)} twice`;
    seen.add(value);
  }
}

function* checkBase(place: string, base: RawBase | undefined, { tables }: RawSchema): Faults {
  if (typeof base !== 'object') return;
  if (base.enum !== undefined) {
    yield* checkMembers(place, base, ['type', 'enum']);
    yield* checkEnum(`${place}.enum`, base);
    return;
  }
  const { type, refTable } = base;
  const references = type === 'uuid' ? ['refTable', ...(refTable === undefined ? [] : ['refType'])] : [];
  yield* checkMembers(place, base, ['type', ...BOUNDS[type], ...references]);
  if (refTable !== undefined && !Object.hasOwn(tables, refTable))
    yield `${place} refers to ${show(refTable)}, which is no table`;
  for (const name of BOUNDS[type]) {
    const bound = base[name];
    if (bound !== undefined && !(type === 'string' ? isWhole(bound, 0, UINT_MAX) : IS_ATOM[type](bound)))
      yield `${place}.${name} cannot be ${show(bound)}`;
  }
  const [min = -Infinity, max = Infinity] = BOUNDS[type].map((name) => base[name]);
  if (min > max) yield `${place} has a ${BOUNDS[type].join(' above its ')}`;
}

function* checkColumn(place: string, column: RawColumn, schema: RawSchema): Faults {
  yield* checkMembers(place, column, ['type', 'ephemeral', 'mutable']);
  if (typeof column.type === 'string') return;
  const { key, value, min = 1, max = 1 } = column.type;
  yield* checkMembers(`${place}.type`, column.type, ['key', 'value', 'min', 'max']);
  yield* checkBase(`${place}.type.key`, key, schema);
  yield* checkBase(`${place}.type.value`, value, schema);
  if (!isWhole(min, 0, 1)) yield `${place}.type.min must be 0 or 1`;
  if (max !== 'unlimited' && !isWhole(max, 1, UINT_MAX - 1))
    yield `${place}.type.max must be "unlimited", or from 1 to ${UINT_MAX - 1}`;
}

function* checkIndex(place: string, index: string[], { columns }: RawTable): Faults {
  if (index.length === 0) yield `${place} has an index with no column`;
  if (new Set(index).size < index.length) yield `${place} has an index that names a column twice`;
  for (const name of index.filter((each) => each !== '_uuid' && each !== '_version')) {
    if (!Object.hasOwn(columns, name)) yield `${place} has an index on ${show(name)}, which is no column`;
    if (columns[name]?.ephemeral) yield `${place} has an index on ${show(name)}, which is ephemeral`;
  }
  if (index.includes('_version')) yield `${place} has an index on "_version", which is ephemeral`;
}

function* checkTable(place: string, table: RawTable, schema: RawSchema): Faults {
  yield* checkMembers(place, table, ['columns', 'maxRows', 'isRoot', 'indexes', 'mutable']);
  if ('mutable' in table && typeof table.mutable !== 'boolean')
    yield `${place}.mutable must be true or false`;
  if ((table.maxRows ?? 1) < 1) yield `${place}.maxRows must be at least 1`;
  if (Object.keys(table.columns).length === 0) yield `${place} has no column`;
  for (const [name, column] of Object.entries(table.columns)) {
    yield* checkName(`${place}.columns`, name);
    yield* checkColumn(`${place}.columns.${name}`, column, schema);
  }
  for (const index of table.indexes ?? []) yield* checkIndex(place, index, table);
}

function* checkSchema(schema: RawSchema): Faults {
  yield* checkMembers('the schema', schema, ['name', 'version', 'cksum', 'tables']);
  if (!ID.test(schema.name)) yield `name cannot be ${show(schema.name)}: it has only letters, digits and _`;
  if (schema.version !== undefined && !/^\d+\.\d+\.\d+$/.test(schema.version))
    yield `version must be like 1.2.3, not ${show(schema.version)}`;
  if ('cksum' in schema && !IS_ATOM.string(schema.cksum)) yield 'cksum must be a string';
  for (const name of Object.keys(schema.tables)) {
    yield* checkName('tables', name);
    yield* checkTable(`tables.${name}`, schema.tables[name] as RawTable, schema);
  }
}

/** The first reason for which ovsdb-tool would reject the schema. */
export function findSchemaFault(schema: RawSchema): string | undefined {
  const [first] = checkSchema(schema);
  return first;
}
