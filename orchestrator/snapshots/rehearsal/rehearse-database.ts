import { statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../../agents/lib/system/errors';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import { compareSchemas } from '../../../schemas/compare-schemas';
import type { SchemaId } from '../../../schemas/member-report';
import { identifySchema } from '../../../schemas/ovsdb-schema';
import { CommandError } from '../../core/exit';
import type { SchemaText } from '../../core/schemas/files';
import { Compacted } from './compacted';
import { convertCopy, writeSchema } from './convert-copy';
import { compact, copyFile, copyServer } from './copy';
import type { Findings } from './decide/judge';
import type { Source } from './decide/sources';
import { peerEndpoint, withPeer } from './peer';
import { withScratch } from './scratch';

export interface Task {
  resource: string;
  database: DatabaseSpec;
  live: SchemaId;
  target: SchemaText;
  sources: Source[];
  signal?: AbortSignal;
}

function localBytes(database: DatabaseSpec): number {
  try {
    return statSync(database.file).size;
  } catch {
    return 0;
  }
}

/** Makes `file` a compacted copy of the source's data. */
async function takeCopy(
  { resource, database, signal }: Task,
  { member, through }: Source,
  file: string,
): Promise<void> {
  const copy = `${file}.log`;
  if (through === 'file') await copyFile(database.file, copy, signal);
  else {
    const { key, name, tls } = database;
    await withPeer({ resource, member, key, tls, signal }, () => Promise.resolve());
    await copyServer(peerEndpoint(member, key, tls), name, copy, signal);
  }
  await compact(copy, file, signal);
}

/** Converts the first whole copy that it can get. */
export async function rehearseDatabase(task: Task): Promise<Findings['databases'][number]> {
  const { database, live, target, signal } = task;
  const { key, name, globalTable, positionColumn } = database;
  const ends = { key, name, from: live, to: identifySchema(target.schema) };
  const bytes = localBytes(database);
  if (ends.to.hash === live.hash)
    return {
      ...ends,
      changes: [],
      source: null,
      milliseconds: 0,
      bytes,
      dropped: [],
      blockers: [],
      blockerCount: 0,
    };

  // Two files at a time, of which a peer's copy may be twice as large: it spells out every default.
  return withScratch(3 * bytes, async (folder) => {
    const [file, schemaFile] = [join(folder, `${key}.db`), join(folder, `${key}.ovsschema`)];
    await writeSchema(target, schemaFile, signal);
    const failures: string[] = [];
    for (const source of task.sources) {
      const { member, through } = source;
      const place = `${member.node}'s ${through.replace('-', ' ')}`;
      try {
        await takeCopy(task, source, file);
      } catch (error) {
        signal?.throwIfAborted();
        if (error instanceof CommandError) throw error;
        failures.push(`${place}: ${messageOf(error)}`);
        continue;
      }
      const result = await Compacted.use(file, signal, async (data) => {
        if (identifySchema(data.schema).hash !== live.hash) return 'it is not on the live schema';
        // A backup that reconnects is empty until its new copy has come.
        if (data.count(globalTable) === 0) return 'it is empty';
        const { changes } = compareSchemas([{ older: data.schema, newer: target.schema }]);
        const conversion = await convertCopy(
          { file, data, globalTable, positionColumn },
          { ...target, file: schemaFile },
          signal,
        );
        return { ...ends, changes, source: { node: member.node, through }, ...conversion };
      });
      if (typeof result !== 'string') return result;
      failures.push(`${place}: ${result}`);
      await rm(file);
    }
    throw new Error(`cannot get a copy of ${name}: ${failures.join('; ')}`);
  });
}
