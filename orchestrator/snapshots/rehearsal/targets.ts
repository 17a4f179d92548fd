import type { View } from '../../core/backend';
import { readSchemaSet, type SchemaText } from '../../core/schemas/files';
import { snapshotBackendOf } from '../backends/choose';

/** The schemas to convert to: in a folder or a package, installed on a member's node or on this one, or already read. */
export type Target =
  { folder: string } | { node: string } | { installed: 'here' } | { schemas: SchemaText[] };

export async function readTarget(
  seen: View,
  target: Target,
  here: string,
  signal?: AbortSignal,
): Promise<SchemaText[]> {
  if ('schemas' in target) return target.schemas;
  const backend = snapshotBackendOf(seen);
  if ('folder' in target) return readSchemaSet(target.folder, backend.specify().databases);
  return backend.rehearsal.readInstalled('node' in target ? target.node : here, here, signal);
}
