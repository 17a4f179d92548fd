import { rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { flush } from '../../../agents/lib/system/files';
import type { PositionPlace } from '../../../agents/lib/ovsdb/compare-rows';
import { positionColumnOf } from '../../../agents/lib/protocol/spec';
import { formatJson } from '../../../schemas/json';
import { UsageError } from '../../core/exit';
import type { SchemaText } from '../../core/schemas/files';
import { findBlockers } from './blockers';
import { Compacted } from './compacted';
import type { Finding } from './decide/judge';
import { findDropped } from './dropped';
import { runNiced } from '../files/run-niced';
import { requireRoom } from '../files/scratch';
import { Survivors } from './survivors';

type Conversion = Omit<Finding, 'key' | 'name' | 'from' | 'to' | 'changes' | 'source'>;

/** The schema as a file that ovsdb-tool accepts. */
export async function writeSchema(
  { text, origin }: SchemaText,
  file: string,
  signal?: AbortSignal,
): Promise<void> {
  await writeFile(file, text);
  const { failure } = await runNiced(['schema-version', file], signal);
  if (failure !== undefined) throw new UsageError(`${origin}: ovsdb-tool does not accept it: ${failure}`);
}

/** The global row's column that holds the position. */
async function readMark(data: Compacted, place: PositionPlace): Promise<string[]> {
  const marks: string[] = [];
  await data.eachRow(place.globalTable, (_, row) => marks.push(formatJson(row[positionColumnOf(place)])));
  return marks;
}

/** Converts a compacted copy as promote would, and then says what went and what stood in the way. */
export async function convertCopy(
  { file, data, ...place }: { file: string; data: Compacted } & PositionPlace,
  target: Pick<SchemaText, 'schema'> & { file: string },
  signal?: AbortSignal,
): Promise<Conversion> {
  const converted = `${file}.converted`;
  const { size: bytes } = await stat(file);
  requireRoom(dirname(file), bytes);
  const outcome = await runNiced(['convert', file, target.file, converted], signal);
  let { milliseconds, failure } = outcome;
  if (failure?.startsWith('I/O error')) throw new Error(`cannot convert the copy: ${failure}`);
  if (failure === undefined) {
    const began = performance.now();
    flush(converted);
    milliseconds += Math.round(performance.now() - began);
    // Where rows break an index, a reference or a row limit, ovsdb-tool writes an empty database and exits with 0.
    const mark = await Compacted.use(converted, signal, (result) => readMark(result, place));
    if (mark.join() !== (await readMark(data, place)).join())
      failure = `ovsdb-tool loses ${place.globalTable}'s ${positionColumnOf(place)}, as it does where rows break an index, a reference or a row limit`;
  }
  await rm(converted, { force: true });

  const survivors = await Survivors.find(data, target.schema);
  const blocking = failure === undefined ? { blockers: [], blockerCount: 0 } : await findBlockers(survivors);
  const dropped = await findDropped(survivors);
  return { milliseconds, bytes, dropped, ...blocking, failure, peakBytes: outcome.peakBytes };
}
