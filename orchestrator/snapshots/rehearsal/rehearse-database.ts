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
import type { Finding } from './decide/judge';
import type { Source } from '../decide/sources';
import { compact } from '../files/copy';
import { guessSize, withScratch } from '../files/scratch';
import type { Stage } from '../backends/backend';

interface Task {
  stage: Stage;
  database: DatabaseSpec;
  live: SchemaId;
  target: SchemaText;
  sources: Source[];
  signal?: AbortSignal;
}

const UNCHANGED = { changes: [], source: null, milliseconds: 0, dropped: [], blockers: [], blockerCount: 0 };

/** Converts the first whole copy that it can get. */
export async function rehearseDatabase(task: Task): Promise<Finding> {
  const { database, live, target, signal } = task;
  const { key, name, globalTable, positionColumn } = database;
  const ends = { key, name, from: live, to: identifySchema(target.schema) };
  const bytes = guessSize([database]);
  if (ends.to.hash === live.hash) return { ...ends, ...UNCHANGED, bytes };

  // Two files at a time, with room for a peer's copy to be the larger.
  return withScratch(3 * bytes, async (folder) => {
    const [file, schemaFile] = [join(folder, `${key}.db`), join(folder, `${key}.ovsschema`)];
    await writeSchema(target, schemaFile, signal);
    const failures: string[] = [];
    for (const source of task.sources) {
      const { member, through } = source;
      const place = `${member.node}'s ${through}`;
      try {
        await task.stage.copy({ source, database, to: `${file}.log`, signal });
        await compact(`${file}.log`, file, signal);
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
        const copy = { file, data, globalTable, positionColumn };
        const conversion = await convertCopy(copy, { ...target, file: schemaFile }, signal);
        const from = { node: member.node, through: through === 'file' ? through : 'peer-listener' } as const;
        return { ...ends, changes, source: from, ...conversion };
      });
      if (typeof result !== 'string') return result;
      failures.push(`${place}: ${result}`);
      await rm(file);
    }
    throw new Error(`cannot get a copy of ${name}: ${failures.join('; ')}`);
  });
}
