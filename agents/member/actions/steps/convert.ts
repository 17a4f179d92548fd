import { isDeepStrictEqual } from 'node:util';
import { CONVERSION_SHARE } from '../../../../schemas/conversion';
import type { Copy } from '../../../../schemas/copy';
import type { Database } from '../../../lib/protocol/observed';
import type { DatabaseSpec } from '../../../lib/protocol/spec';
import { messageOf } from '../../../lib/system/errors';
import { shareMemory } from '../../rules/conversion-pace';
import { control, restartOnFile, restartOnPrevious, withDatabase } from '../daemons/servers';
import {
  dropPrevious,
  freshFile,
  isConverting,
  isDamaged,
  keepAsPrevious,
  markConverting,
  readPrevious,
  archiveFile,
} from '../files/database-files';
import { forDatabases, type Member, within } from '../member';

/**
 * Gives the converted file. With no `share` of the memory, it takes all that is spare, and does the compacting too.
 * A server that loads the result needs no more than the tool did, and has the old one's memory besides.
 */
async function writeConverted(member: Member, spec: DatabaseSpec, share?: number): Promise<string> {
  const { storage, deadline } = member;
  const memory = (): number => share ?? storage.measureSpareMemory();
  const [compacted, converted] = [freshFile(member, spec, 'compacted'), freshFile(member, spec)];
  try {
    if (share === undefined) await storage.compact(spec.file, compacted, memory(), deadline);
    await storage.convert(share === undefined ? compacted : spec.file, spec, converted, memory(), deadline);
  } catch (error) {
    member.files.remove(converted);
    throw error;
  } finally {
    member.files.remove(compacted);
  }
  return converted;
}

async function convertOne(
  member: Member,
  spec: DatabaseSpec,
  { copy }: Database,
  share?: number,
): Promise<void> {
  const read = async (): Promise<Copy> =>
    (await withDatabase(member, spec, (session) => session.readDatabase(member.deadline))).copy;
  const before = await read();
  keepAsPrevious(member, spec, copy);
  const converted = await writeConverted(member, spec, share).catch((error: unknown) => {
    // The server still has its file, and is spared loading that again.
    dropPrevious(member, spec, false);
    throw error;
  });
  await restartOnFile(member, spec, converted);

  // Where rows break an index or a row limit, ovsdb-tool writes an empty database and exits with 0.
  if (!isDeepStrictEqual(await read(), before))
    throw new Error('its rows break an index, a reference or a row limit of the new schema');
}

export async function undoConversion(member: Member): Promise<void> {
  const touched = member.spec.databases.filter((spec) => readPrevious(member, spec)).map(({ key }) => key);
  await forDatabases(member, touched, (spec) => restartOnPrevious(member, spec));
  if (!isConverting(member, member.spec)) return;
  // A promote that was killed may have left one.
  for (const spec of member.spec.databases) freshFile(member, spec, 'compacted');
  markConverting(member, member.spec, false);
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
  const hurried = within(member, member.deadline.left * CONVERSION_SHARE);
  const specs = member.spec.databases.filter(({ key }) => keys.includes(key));
  const snapshots: string[] = [];
  try {
    const share = shareMemory(
      member.storage.measureSpareMemory(),
      specs.map(({ file }) => member.files.stat(file).size),
    );
    // ovsdb-tool replays the whole log on the new schema, where a row that is long gone could still fail.
    if (share !== undefined)
      await forDatabases(member, keys, (spec) =>
        control(hurried, spec, (server) => server.compact(spec.name)),
      );
    for (const spec of member.spec.databases) {
      snapshots.push(
        archiveFile(member, spec, 'before-conversion', spec.file, specs.includes(spec) ? 'link' : 'copy'),
      );
    }
    markConverting(member, member.spec, true);
    const convertOrExplain = async (spec: DatabaseSpec): Promise<void> => {
      const database = databases.find(({ key }) => key === spec.key);
      if (!database) throw new Error(`${spec.name} is not running`);
      await convertOne(hurried, spec, database, share).catch((error: unknown) => {
        const why = messageOf(error);
        throw new Error(`${spec.name} cannot be converted to ${database.installed?.version ?? ''}: ${why}`);
      });
    };
    for (const together of share === undefined ? keys.map((key) => [key]) : [keys])
      await forDatabases(member, together, convertOrExplain);
  } catch (error) {
    await undoConversion(member);
    for (const snapshot of snapshots) member.files.remove(snapshot);
    const whole = specs.filter(({ key }) => !databases.some((each) => each.key === key && each.damaged));
    const damaged = whole.find((spec) => isDamaged(member, spec));
    if (damaged) throw new Error(`not promoted: ${damaged.file} is damaged`, { cause: error });
    return messageOf(error);
  }
  markConverting(member, member.spec, false);
  for (const spec of specs) dropPrevious(member, spec, false);
  member.log.info(`converted ${keys.join(' and ')}; the old files are kept as ${snapshots.join(' and ')}`);
  return undefined;
}
