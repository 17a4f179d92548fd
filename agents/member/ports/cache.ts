import { createHash } from 'node:crypto';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { formatJson } from '../../../schemas/json';
import { SchemaId } from '../../../schemas/member-report';
import { identifySchema, reduceSchema } from '../../../schemas/ovsdb-schema';
import { readRecord, valueOf } from '../../../schemas/record';
import { readIfThere } from '../../lib/system/files';
import { runRoot } from '../../lib/system/run-folder';

// Answers that are dear to work out, and that follow from their key alone. They are kept until the node reboots,
// since clients wait for demote and promote, which may be processes of their own.

const folder = (): string => join(runRoot(), '.remembered');
const fileOf = (key: string): string => join(folder(), createHash('sha256').update(key).digest('hex'));

export function readCached<T>(definition: z.ZodMiniType<T>, key: string): T | undefined {
  try {
    return valueOf(readRecord(definition, readIfThere(fileOf(key))));
  } catch {
    return undefined;
  }
}

export function cache<T>(key: string, answer: T): T {
  try {
    const file = fileOf(key);
    mkdirSync(folder(), { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.${process.pid}`, JSON.stringify(answer));
    renameSync(`${file}.${process.pid}`, file);
  } catch {
    // It is worked out again next time.
  }
  return answer;
}

const Outline = z.object({ id: SchemaId, tables: z.array(z.string()) });

/** What names the schema that a server answered with, and its tables. */
export function outlineSchema(json: unknown): z.infer<typeof Outline> {
  const key = `schema ${formatJson(json)}`;
  const known = readCached(Outline, key);
  if (known) return known;
  const schema = reduceSchema(json);
  return cache(key, { id: identifySchema(schema), tables: Object.keys(schema.tables) });
}
