import { join } from 'node:path';
import { messageOf } from '../../agents/lib/system/errors';
import { type DatabaseSpec, positionColumnOf } from '../../agents/lib/protocol/spec';
import { findMaster } from '../../schemas/observed';
import type { Manifest, SnapshotDatabase } from '../../schemas/snapshot';
import type { View } from '../core/backend';
import { Refusal } from '../core/exit';
import { snapshotBackendOf } from './backends/choose';
import { describeFile } from './check';
import { findStaleness, type Source } from './decide/sources';
import { scanFile } from './files/scan';
import { guessSize } from './files/scratch';
import { findThisNode } from './locations/open';

interface TakeOptions {
  seen: View;
  /** By name. By default all. */
  only?: string[];
  folder: string;
  signal?: AbortSignal;
}

/**
 * The room that taking them needs. This node's own files are the best guess at the size of another's, and a served
 * database's rows are on the disk twice while their file is put together.
 */
export const guessBytes = (seen: View): number => 2 * guessSize(snapshotBackendOf(seen).specify().databases);

export async function findSources(seen: View): Promise<Source[]> {
  const backend = snapshotBackendOf(seen);
  const sources = backend.listSources(backend.specify().hasFiles ? await findThisNode() : undefined);
  if (sources.length > 0) return sources;
  throw new Refusal(backend.noSource);
}

async function takeDatabase(
  options: TakeOptions,
  source: Source,
  spec: DatabaseSpec,
): Promise<SnapshotDatabase> {
  const { key, name, globalTable: table } = spec;
  const { seen, signal } = options;
  const file = `${key}.db`;
  const path = join(options.folder, file);
  await snapshotBackendOf(seen).copy({ source, database: spec, to: path, signal });
  const scan = await scanFile(path, spec, signal);
  if (scan.schema.name !== name) throw new Error(`it holds ${scan.schema.name}`);
  const database = describeFile({ key, name, file, table, column: positionColumnOf(spec) }, scan);
  const stale = findStaleness(database, findMaster(seen.cluster)?.report?.databases[key]);
  if (stale !== undefined) throw new Error(stale);
  return database;
}

/** Copies every database into the folder, all from the first source that gives them whole and current. */
export async function takeDatabases(
  options: TakeOptions,
  sources: Source[],
): Promise<Pick<Manifest, 'source' | 'databases'>> {
  const { databases: all } = snapshotBackendOf(options.seen).specify();
  const wanted = all.filter(({ name }) => options.only?.includes(name) ?? true);
  const failures: string[] = [];
  for (const source of sources) {
    const databases: SnapshotDatabase[] = [];
    try {
      for (const spec of wanted) databases.push(await takeDatabase(options, source, spec));
      return { source: source.member.node, databases };
    } catch (error) {
      options.signal?.throwIfAborted();
      const { key = '' } = wanted[databases.length] ?? {};
      failures.push(`${key} from ${source.member.node}'s ${source.through}: ${messageOf(error)}`);
    }
  }
  throw new Refusal({ code: 'no-copy', why: `no member gave a copy (${failures.join('; ')})` });
}
