import type { MasterNote } from '../../../schemas/master-note';
import { writeNote } from '../../lib/ovsdb/helper-database';
import type { Database } from '../../lib/protocol/observed';
import { writePosition } from './global-row';
import { forDatabases, type Member } from './member';
import { withDatabase } from './server';

/**
 * Replaces the master's note in each of `databases`, and brings the position in the data up to it. The
 * note goes first: if this is cut short, the data is seen to be behind it, and is written again.
 */
export async function writeNotes(
  member: Member,
  databases: Database[],
  change: (database: Database) => MasterNote | undefined,
): Promise<void> {
  await forDatabases(member, 'all', async (spec) => {
    const database = databases.find(({ key }) => key === spec.key);
    const note = database && change(database);
    if (!note) return;
    await withDatabase(member, spec, async (session) => {
      await writeNote(session, note, member.deadline);
      if (note.record !== database.note?.record)
        await writePosition(session, spec, note.record, member.deadline);
    });
  });
}
