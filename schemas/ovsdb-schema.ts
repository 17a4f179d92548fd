import { createHash } from 'node:crypto';
import * as z from 'zod/mini';
import { formatJson, parseJson } from './json';
import type { SchemaId } from './member-report';

// RFC 7047, section 3.2. One schema has many spellings, and a server answers get_schema in another
// than its file's, so everything is reduced to a form in which defaults are left out and sets are sorted.

const Bound = z.union([z.number(), z.bigint()]);
const Atomic = z.enum(['integer', 'real', 'boolean', 'string', 'uuid']);
const RawBase = z.union([
  Atomic,
  z.object({
    type: Atomic,
    enum: z.optional(z.unknown()),
    minInteger: z.optional(Bound),
    maxInteger: z.optional(Bound),
    minReal: z.optional(Bound),
    maxReal: z.optional(Bound),
    minLength: z.optional(Bound),
    maxLength: z.optional(Bound),
    refTable: z.optional(z.string()),
    refType: z.optional(z.enum(['strong', 'weak'])),
  }),
]);
const RawColumn = z.object({
  type: z.union([
    Atomic,
    z.object({
      key: RawBase,
      value: z.optional(RawBase),
      min: z.optional(z.int()),
      max: z.optional(z.union([z.int(), z.literal('unlimited')])),
    }),
  ]),
  ephemeral: z.optional(z.boolean()),
  mutable: z.optional(z.boolean()),
});
const RawTable = z.object({
  columns: z.record(z.string(), RawColumn),
  maxRows: z.optional(z.int()),
  isRoot: z.optional(z.boolean()),
  indexes: z.optional(z.array(z.array(z.string()))),
});
/** Its tables are checked one by one, since a check makes a copy. */
const RawHead = z.object({
  name: z.string(),
  version: z.optional(z.string()),
  tables: z.record(z.string(), z.unknown()),
});

export type RawBase = z.infer<typeof RawBase>;
export type RawColumn = z.infer<typeof RawColumn>;
export type RawTable = z.infer<typeof RawTable>;
/** A schema's JSON, once `reduceSchema` has accepted it. */
export type RawSchema = Omit<z.infer<typeof RawHead>, 'tables'> & { tables: Record<string, RawTable> };

export interface BaseType {
  type: z.infer<typeof Atomic>;
  /** Each member as JSON text, sorted. */
  enum?: string[];
  /** Bounds on the value, or on a string's length. */
  min?: number | bigint;
  max?: number | bigint;
  refTable?: string;
  weak?: true;
}

export interface Column {
  key: BaseType;
  value?: BaseType;
  min: number;
  max: number | 'unlimited';
  ephemeral: boolean;
  mutable: boolean;
}

export interface Table {
  columns: Record<string, Column>;
  isRoot: boolean;
  maxRows?: number;
  indexes: string[][];
}

export interface OvsdbSchema {
  name: string;
  /** Empty if the schema states none. */
  version: string;
  tables: Record<string, Table>;
}

const UINT_MAX = 2 ** 32 - 1;
const NO_BOUND = {
  integer: [-(2n ** 63n), 2n ** 63n - 1n],
  real: [-Number.MAX_VALUE, Number.MAX_VALUE],
  string: [0, UINT_MAX],
  boolean: [],
  uuid: [],
};

function reduceBase(raw: RawBase): BaseType {
  if (typeof raw === 'string') return { type: raw };
  const [lowest, highest] = NO_BOUND[raw.type];
  const min = raw.minInteger ?? raw.minReal ?? raw.minLength;
  const max = raw.maxInteger ?? raw.maxReal ?? raw.maxLength;
  const members: unknown[] =
    Array.isArray(raw.enum) && raw.enum[0] === 'set' && Array.isArray(raw.enum[1]) ? raw.enum[1] : [raw.enum];
  return {
    type: raw.type,
    ...(raw.enum !== undefined && { enum: members.map((member) => formatJson(member)).sort() }),
    ...(min !== undefined && min !== lowest && { min }),
    ...(max !== undefined && max !== highest && { max }),
    ...(raw.refTable !== undefined && { refTable: raw.refTable }),
    ...(raw.refTable !== undefined && raw.refType === 'weak' && { weak: true }),
  };
}

function spellOutColumn(raw: RawColumn): Column {
  const type = typeof raw.type === 'string' ? { key: raw.type } : raw.type;
  const key = reduceBase(type.key);
  const value = type.value === undefined ? undefined : reduceBase(type.value);
  return {
    key,
    ...(value && { value }),
    min: type.min ?? 1,
    max: type.max ?? 1,
    ephemeral: raw.ephemeral ?? false,
    // ovsdb-server overrides `mutable: false` on a weak reference.
    mutable: (raw.mutable ?? true) || key.weak === true || value?.weak === true,
  };
}

/** Most columns are one of these, and most tables have no index, so a huge schema shares them. */
const PLAIN_COLUMNS = new Map<unknown, Column>(
  Atomic.options.map((type) => [type, spellOutColumn({ type })]),
);
const NO_INDEXES: string[][] = [];

const reduceColumn = (raw: RawColumn): Column =>
  (Object.keys(raw).length === 1 ? PLAIN_COLUMNS.get(raw.type) : undefined) ?? spellOutColumn(raw);

function mapSorted<From, To>(
  record: Record<string, From>,
  map: (value: From, name: string) => To,
): Record<string, To> {
  const sorted: Record<string, To> = {};
  for (const name of Object.keys(record).sort()) sorted[name] = map(record[name] as From, name);
  return sorted;
}

/** ovsdb-server keeps references to collectable rows on disk, whatever the column says. */
function persistStrongReferences(tables: Record<string, Table>): void {
  const keepsAlive = (base: BaseType | undefined): boolean =>
    base?.refTable !== undefined && !base.weak && tables[base.refTable]?.isRoot === false;
  for (const { columns } of Object.values(tables))
    for (const column of Object.values(columns))
      if (keepsAlive(column.key) || keepsAlive(column.value)) column.ephemeral = false;
}

function check<T>(definition: z.ZodMiniType<T>, json: unknown, ...path: string[]): T {
  const parsed = z.safeParse(definition, json);
  if (parsed.success) return parsed.data;
  const place = [...path, ...(parsed.error.issues[0]?.path ?? [])].join('.');
  throw new Error(`not an OVSDB schema: ${place ? `${place} is missing or invalid` : 'expected an object'}`);
}

function reduceTable(raw: RawTable): Table {
  const { isRoot = false, maxRows = UINT_MAX } = raw;
  const columns = mapSorted(raw.columns, reduceColumn);
  const indexes = raw.indexes?.map((index) => index.toSorted()).sort() ?? NO_INDEXES;
  return maxRows < UINT_MAX ? { columns, isRoot, maxRows, indexes } : { columns, isRoot, indexes };
}

/** Throws an Error that names a place that is wrong. */
export function reduceSchema(json: unknown): OvsdbSchema {
  const { name, version = '', tables: raw } = check(RawHead, json);
  const tables = mapSorted(raw, (table, key) => reduceTable(check(RawTable, table, 'tables', key)));
  // A schema that marks no table as a root has only roots.
  const all = Object.values(tables);
  if (!all.some(({ isRoot }) => isRoot)) for (const table of all) table.isRoot = true;
  persistStrongReferences(tables);
  return { name, version, tables };
}

export function parseRawSchema(text: string): unknown {
  try {
    return parseJson(text.replace(/^\uFEFF/, ''));
  } catch (error) {
    throw new Error(`not JSON: ${error instanceof Error ? error.message : String(error)}`, { cause: error });
  }
}

export const parseSchema = (text: string): OvsdbSchema => reduceSchema(parseRawSchema(text));

export function shortHash(text: string | Iterable<string>): string {
  const hash = createHash('sha256');
  for (const part of typeof text === 'string' ? [text] : text) hash.update(part);
  return hash.digest('hex').slice(0, 12);
}

/** Its JSON, a table at a time. */
function* spell({ name, version, tables }: OvsdbSchema): Generator<string> {
  yield `{"name":${formatJson(name)},"version":${formatJson(version)},"tables":{`;
  for (const [at, key] of Object.keys(tables).entries())
    yield `${at > 0 ? ',' : ''}${formatJson(key)}:${formatJson(tables[key])}`;
  yield '}}';
}

/** Hashes are stored in the data, so the reduced form above must never change its spelling. */
export function identifySchema(schema: OvsdbSchema): SchemaId {
  return { version: schema.version, hash: shortHash(spell(schema)) };
}
