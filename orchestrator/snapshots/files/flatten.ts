import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { type FileHandle, open, rename, rm, writeFile } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { CLUSTER_MAGIC, formatDatabaseFile, formatHeader } from '../../../agents/lib/ovsdb/database-file';
import { findLastIndex, type LogEntry, type RaftLog, readRaftLog } from '../../../agents/lib/ovsdb/raft-log';
import { Damage, readChunksNow, readText, type Span, withFile } from '../../../agents/lib/ovsdb/records';
import { parseJson } from '../../../schemas/json';
import { compact } from './copy';
import { runNiced } from './run-niced';

// `ovsdb-tool cluster-to-standalone` also writes entries that are not committed, or were overruled. Up to OVS 3.1 it
// writes a conversion's rows under the old schema, too.

const NEWLINE = Buffer.from('\n');
/** How long it may keep the rest of the process waiting. */
const TURN_MILLISECONDS = 20;

export interface Flattening {
  /** The index of the last entry to take. By default the log's last, whether that is known to be committed or not. */
  through?: number;
  /** Gives the text to write in place of the last schema's. */
  respell?: (schema: string) => string;
  signal?: AbortSignal;
}

async function appendRows(from: FileHandle, spans: Span[], to: string, signal?: AbortSignal): Promise<void> {
  const target = await open(to, 'a');
  try {
    let turn = performance.now();
    for (const span of spans) {
      const hash = createHash('sha1');
      for (const chunk of readChunksNow(from, span)) hash.update(chunk);
      const checksum = hash.update(NEWLINE).digest('hex');
      writeFileSync(target.fd, formatHeader(span.end - span.start + NEWLINE.length, checksum));
      for (const chunk of readChunksNow(from, span)) writeFileSync(target.fd, chunk);
      writeFileSync(target.fd, NEWLINE);
      if (performance.now() - turn < TURN_MILLISECONDS) continue;
      await setImmediate(undefined, { signal });
      turn = performance.now();
    }
  } finally {
    await target.close();
  }
}

/** Gives ovsdb-tool's last words if it fails, and then `file` is only compacted. */
export async function convertFile(
  file: string,
  schema: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const [log, schemaFile] = [`${file}.before`, `${file}.ovsschema`];
  await rename(file, log);
  await compact(log, file, signal);
  await writeFile(schemaFile, schema);
  const { failure } = await runNiced(['convert', file, schemaFile], signal);
  await rm(schemaFile);
  return failure;
}

/** Writes the data of a clustered file as a standalone one, with its rows' UUIDs. */
export function flatten(from: string, log: RaftLog, to: string, options: Flattening = {}): Promise<void> {
  const { through = findLastIndex(log), respell = (text: string) => text, signal } = options;
  const taken = log.entries.slice(0, through - log.firstIndex + 1);
  const base = taken.findLastIndex(({ schema, rows }) => schema && rows);
  if (base < 0) throw new Damage('it holds no data, since its server has not joined a cluster');
  const stretches: LogEntry[][] = [];
  for (const entry of taken.slice(base)) {
    if (entry.schema) stretches.push([]);
    stretches.at(-1)?.push(entry);
  }
  return withFile(from, async (file) => {
    for (const [at, entries] of stretches.entries()) {
      const stored = await readText(file, entries[0]?.schema ?? { start: 0, end: 0 });
      const schema = at === stretches.length - 1 ? respell(stored) : stored;
      if (at === 0) await writeFile(to, formatDatabaseFile(parseJson(schema)), { mode: 0o600 });
      const failure = at === 0 ? undefined : await convertFile(to, schema, signal);
      if (failure !== undefined) throw new Error(`cannot repeat a conversion that its log has: ${failure}`);
      const spans = entries.flatMap(({ rows }) => rows ?? []);
      await appendRows(file, spans, to, signal);
    }
  });
}

/** Turns a clustered file into a standalone one, and leaves any other as it is. */
export async function flattenInPlace(path: string, signal?: AbortSignal): Promise<void> {
  const log = await withFile(path, async (file) => {
    const magic = await readText(file, { start: 0, end: CLUSTER_MAGIC.length });
    return magic === CLUSTER_MAGIC ? readRaftLog(file, signal) : undefined;
  });
  if (!log) return;
  if (log.damage !== undefined) throw new Damage(log.damage);
  await flatten(path, log, `${path}.flat`, { signal });
  await rename(`${path}.flat`, path);
}
