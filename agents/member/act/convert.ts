import { chmodSync, rmSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Copy } from '../../../schemas/copy';
import { CONVERSION_SHARE } from '../../../schemas/conversion';
import { messageOf } from '../../errors';
import { explainToolError } from '../../ovsdb/tool-error';
import { runTool } from '../../process/run-tool';
import type { Database } from '../decide/observed';
import type { DatabaseSpec } from '../spec';
import {
  dropPrevious,
  freshFile,
  isConverting,
  keepAsPrevious,
  markConverting,
  readPrevious,
  shelve,
} from './database-files';
import { readDatabase } from './global-row';
import { forDatabases, type Member } from './member';
import { restartOnFile, restartOnPrevious } from './replace-file';
import { control, withDatabase } from './server';

async function convertOne(member: Member, spec: DatabaseSpec, { copy }: Database): Promise<void> {
  const read = async (): Promise<Copy> =>
    (await withDatabase(member, spec, (session) => readDatabase(session, spec, member.deadline))).copy;
  const before = await read();
  keepAsPrevious(spec, copy);
  const converted = freshFile(spec);
  try {
    await runTool('ovsdb-tool', ['convert', spec.file, spec.schemaFile, converted], member.deadline);
  } catch (error) {
    rmSync(converted, { force: true });
    throw error;
  }
  chmodSync(converted, 0o640);
  await restartOnFile(member, spec, converted);

  // Where rows break an index or a row limit, ovsdb-tool writes an empty database and exits with 0.
  if (!isDeepStrictEqual(await read(), before))
    throw new Error('its rows break an index, a reference or a row limit of the new schema');
}

export async function undoConversion(member: Member): Promise<void> {
  const touched = member.spec.databases.filter(readPrevious).map(({ key }) => key);
  await forDatabases(member, touched, (spec) => restartOnPrevious(member, spec));
  if (isConverting(member.spec)) markConverting(member.spec, false);
}

/**
 * Rule 2: converts the parked databases `keys` to the installed schemas, all or none, and keeps the old
 * files. Gives the reason if it left them as they were.
 */
export async function convert(
  member: Member,
  databases: Database[],
  keys: string[],
): Promise<string | undefined> {
  const hurried = { ...member, deadline: member.deadline.within(member.deadline.left * CONVERSION_SHARE) };
  const specs = member.spec.databases.filter(({ key }) => keys.includes(key));
  const snapshots: string[] = [];
  try {
    // ovsdb-tool replays the whole log on the new schema, where a row that is long gone could still fail.
    await forDatabases(member, keys, (spec) => control(hurried, spec, (server) => server.compact(spec.name)));
    for (const spec of member.spec.databases) {
      snapshots.push(shelve(spec, 'before-conversion', spec.file, specs.includes(spec) ? 'link' : 'copy'));
    }
    markConverting(member.spec, true);
    await forDatabases(member, keys, async (spec) => {
      const database = databases.find(({ key }) => key === spec.key);
      if (!database) throw new Error(`${spec.name} is not running`);
      await convertOne(hurried, spec, database).catch((error: unknown) => {
        const why = explainToolError(messageOf(error));
        throw new Error(`${spec.name} cannot be converted to ${database.installed?.version ?? ''}: ${why}`);
      });
    });
  } catch (error) {
    await undoConversion(member);
    for (const snapshot of snapshots) rmSync(snapshot);
    return messageOf(error);
  }
  markConverting(member.spec, false);
  for (const spec of specs) dropPrevious(spec, false);
  member.log.info(`converted ${keys.join(' and ')}; the old files are kept as ${snapshots.join(' and ')}`);
  return undefined;
}
