export type SyncStatus = { writable: true } | { writable: false; target: string };

const TARGET = /^(?:replicating: |connecting: |not connected to )(.+)$|^Replication to \((.+)\) failed$/;

/** From OVS 3.3 on, each database that has ever been a backup has a section of its own. */
export const hasSections = (text: string): boolean => text.startsWith('database: ');

/**
 * Reads `ovsdb-server/sync-status` for whether `database` is writable and where it points. What the
 * text says of the stream itself is no evidence, and is left out.
 */
export function parseSyncStatus(text: string, database: string): SyncStatus {
  const lines = text.split('\n').map((line) => line.trim());
  const start = hasSections(text) ? lines.indexOf(`database: ${database}`) + 1 : 0;
  const [state, detail] = lines.slice(start);
  if (state === 'state: active') return { writable: true };
  const found = TARGET.exec(detail ?? '');
  const target = found?.[1] ?? found?.[2];
  if (state === 'state: backup' && target !== undefined) return { writable: false, target };
  throw new Error(`unknown sync-status for ${database}: ${JSON.stringify(text.slice(0, 80))}`);
}
