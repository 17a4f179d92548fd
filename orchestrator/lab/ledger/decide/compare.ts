import { formatJson } from '../../../../schemas/json';
import type { SchemaId } from '../../../../schemas/member-report';

/** One member's copy of one database: by table, then by row id, each column but `_version` and ephemeral ones. */
export interface Copy {
  schema: SchemaId;
  /** Its server is a RAFT cluster's leader. */
  leads?: boolean;
  tables: Map<string, Map<string, Record<string, unknown>>>;
}

/** How `copy` differs from `reference`, a phrase for each table; empty if it does not. */
export function compareCopies(reference: Copy, copy: Copy): string[] {
  if (copy.schema.hash !== reference.schema.hash) {
    const name = ({ version, hash }: SchemaId): string => `${version} (${hash})`;
    return [`schema ${name(copy.schema)} instead of ${name(reference.schema)}`];
  }
  return [...reference.tables].flatMap(([table, wanted]) => {
    const rows = copy.tables.get(table) ?? new Map<string, unknown>();
    const shared = [...rows.keys()].filter((id) => wanted.has(id));
    const counts = Object.entries({
      missing: wanted.size - shared.length,
      extra: rows.size - shared.length,
      changed: shared.filter((id) => formatJson(rows.get(id)) !== formatJson(wanted.get(id))).length,
    }).filter(([, count]) => count > 0);
    return counts.length > 0 ? [`${table} rows: ${counts.map(([how, n]) => `${n} ${how}`).join(', ')}`] : [];
  });
}
