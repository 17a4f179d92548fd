import { join } from 'node:path';
import { messageOf } from '../../agents/lib/system/errors';
import { type DatabaseSpec, positionColumnOf } from '../../agents/lib/protocol/spec';
import { findMaster } from '../../schemas/observed';
import type { Manifest, SnapshotDatabase } from '../../schemas/snapshot';
import type { HostSpec } from '../backends/pacemaker/host-files';
import type { Observation } from '../backends/pacemaker/observe';
import { Refusal } from '../core/exit';
import { describeFile } from './check';
import { findStaleness, listSources, type Source } from './decide/sources';
import { readPlainFile } from './files/copy';
import { scanDatabase } from './files/scan';
import { guessSize } from './files/scratch';
import { findThisNode } from './locations/open';
import { copyDatabase } from './peer';

interface TakeOptions {
  seen: Observation;
  spec: HostSpec;
  folder: string;
  signal?: AbortSignal;
}

/**
 * The room that taking them needs. This node's own files are the best guess at the size of another's, and a served
 * database's rows are on the disk twice while their file is put together.
 */
export const guessBytes = ({ databases }: HostSpec): number => 2 * guessSize(databases);

export async function findSources({ cluster }: Observation, { hasFiles }: HostSpec): Promise<Source[]> {
  const sources = listSources(cluster, hasFiles ? await findThisNode() : undefined);
  if (sources.length > 0) return sources;
  throw new Refusal({ code: 'no-master', why: 'there is no master, so no copy is known to be current' });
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
  const from = { ...source, resource: seen.resource.id, vip: options.spec.vip, database: spec, signal };
  await copyDatabase(from, path);
  const scan = await scanDatabase(readPlainFile(path, signal), spec);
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
  const failures: string[] = [];
  for (const source of sources) {
    const databases: SnapshotDatabase[] = [];
    try {
      for (const spec of options.spec.databases) databases.push(await takeDatabase(options, source, spec));
      return { source: source.member.node, databases };
    } catch (error) {
      options.signal?.throwIfAborted();
      const { key = '' } = options.spec.databases[databases.length] ?? {};
      failures.push(`${key} from ${source.member.node}'s ${source.through}: ${messageOf(error)}`);
    }
  }
  throw new Refusal({ code: 'no-copy', why: `no member gave a copy (${failures.join('; ')})` });
}
