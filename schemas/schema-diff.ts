import * as z from 'zod/mini';
import { SchemaId } from './member-report';

// `baton schema diff --json`. "A follows B" means that an ovsdb-server on schema A replicates from one on B.

export const SchemaChange = z.object({
  database: z.string(),
  kind: z.enum([
    'version-changed',
    'table-added',
    'table-removed',
    'table-changed',
    'column-added',
    'column-removed',
    'column-changed',
  ]),
  table: z.nullable(z.string()),
  column: z.nullable(z.string()),
  /** For people. Empty where `kind` says it all. */
  detail: z.string(),
  blocksNewFollowingOld: z.boolean(),
  blocksOldFollowingNew: z.boolean(),
});
export type SchemaChange = z.infer<typeof SchemaChange>;

const verdict = { identical: z.boolean(), newFollowsOld: z.boolean(), oldFollowsNew: z.boolean() };

export const SchemaDiff = z.object({
  ...verdict,
  databases: z.array(z.object({ name: z.string(), old: SchemaId, new: SchemaId, ...verdict })),
  changes: z.array(SchemaChange),
});
export type SchemaDiff = z.infer<typeof SchemaDiff>;
