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
const RawSchema = z.object({
  name: z.string(),
  version: z.optional(z.string()),
  tables: z.record(z.string(), RawTable),
});

export type RawBase = z.infer<typeof RawBase>;
export type RawColumn = z.infer<typeof RawColumn>;
export type RawTable = z.infer<typeof RawTable>;
/** A schema's JSON, once `reduceSchema` has accepted it. */
export type RawSchema = z.infer<typeof RawSchema>;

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

function reduceColumn(raw: RawColumn): Column {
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

function mapSorted<From, To>(record: Record<string, From>, map: (value: From) => To): Record<string, To> {
  const sorted = Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(sorted.map(([name, value]) => [name, map(value)]));
}

/** ovsdb-server keeps references to collectable rows on disk, whatever the column says. */
function persistStrongReferences(tables: Record<string, Table>): void {
  const keepsAlive = (base: BaseType | undefined): boolean =>
    base?.refTable !== undefined && !base.weak && tables[base.refTable]?.isRoot === false;
  for (const column of Object.values(tables).flatMap((table) => Object.values(table.columns))) {
    if (keepsAlive(column.key) || keepsAlive(column.value)) column.ephemeral = false;
  }
}

/** Throws an Error that names the first place that is wrong. */
export function reduceSchema(json: unknown): OvsdbSchema {
  const parsed = z.safeParse(RawSchema, json);
  if (!parsed.success) {
    const place = parsed.error.issues[0]?.path.join('.') ?? '';
    throw new Error(
      `not an OVSDB schema: ${place ? `${place} is missing or invalid` : 'expected an object'}`,
    );
  }
  // A schema that marks no table as a root has only roots.
  const allRoots = !Object.values(parsed.data.tables).some((table) => table.isRoot);
  const tables = mapSorted(parsed.data.tables, (table) => ({
    columns: mapSorted(table.columns, reduceColumn),
    isRoot: allRoots || (table.isRoot ?? false),
    ...(table.maxRows !== undefined && table.maxRows < UINT_MAX && { maxRows: table.maxRows }),
    indexes: (table.indexes ?? []).map((index) => index.toSorted()).sort(),
  }));
  persistStrongReferences(tables);
  return { name: parsed.data.name, version: parsed.data.version ?? '', tables };
}

export function parseSchema(text: string): OvsdbSchema {
  let json: unknown;
  try {
    json = parseJson(text.replace(/^\uFEFF/, ''));
  } catch (error) {
    throw new Error(`not JSON: ${error instanceof Error ? error.message : String(error)}`, { cause: error });
  }
  return reduceSchema(json);
}

export function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 12);
}

/** Hashes are stored in the data, so the reduced form above must never change its spelling. */
export function identifySchema(schema: OvsdbSchema): SchemaId {
  return { version: schema.version, hash: shortHash(formatJson(schema)) };
}
