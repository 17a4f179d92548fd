import { moveDurably } from '../../lib/system/files';
import { callBackground } from '../../ocf/background';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { findDamage } from '../../lib/ovsdb/damage';
import { inspectDatabaseFile } from '../../lib/ovsdb/database-file';
import type { DatabaseSpec } from '../../lib/protocol/spec';
import { keepReadablePart, readPrevious, restorePrevious, shelve } from './database-files';
import { noteEvent } from './history';
import { readInstalledSchema } from './installed';
import { forDatabases, type Member } from './member';
import { observeLocal } from './observe-local';
import { publish } from './publish';
import { writeEmptyFile } from './replace-file';
import { review } from './review';
import { isServerRunning, startServer } from './server';
import { noteSilence } from './silence';
import { PATIENCE_MILLISECONDS, takeSurvey } from './survey';
import { takeStep } from './take-step';

/** Never converts: a usable file is served on the schema that it has. */
function prepareFile(member: Member, database: DatabaseSpec): void {
  const state = inspectDatabaseFile(database.file, database.name);
  if (state === 'usable') return;
  if (state === 'clustered') {
    throw new OcfError(
      Ocf.badArguments,
      `${database.file} belongs to a Raft cluster: convert it or move it away`,
    );
  }
  if (state !== 'missing') {
    const result = `kept ${shelve(database, 'set-aside', database.file, 'link')}`;
    noteEvent(member, { who: 'agent', what: 'set-aside', why: `${database.file} was ${state}`, result });
  }
  if (readPrevious(database)) restorePrevious(database);
  else moveDurably(writeEmptyFile(database, readInstalledSchema(database).json), database.file);
}

/** Rule 7: whatever position such a file shows, it lacks the writes after the damage. */
function checkRecords(member: Member, database: DatabaseSpec): void {
  const readable = findDamage(database.file);
  if (readable === undefined) return;
  const result = `kept ${keepReadablePart(database, readable)}`;
  noteEvent(member, {
    who: 'agent',
    what: 'set-aside',
    why: `${database.file} is damaged at byte ${readable}`,
    result,
  });
}

/** A promote that comes in the same transition must find this copy offered, and its report published. */
async function offerCopy(member: Member): Promise<void> {
  for (;;) {
    const reviewed = review(await takeSurvey(member, PATIENCE_MILLISECONDS), await observeLocal(member));
    if (!reviewed) throw new Error('a server ended just after it was started: see its log');
    const { observed, step, standing } = reviewed;
    if (
      ['undo-conversion', 'restore-previous', 'drop-previous', 'listen'].includes(step.kind) &&
      !member.deadline.passed
    ) {
      await takeStep(member, observed, step);
    } else {
      await publish(member, standing);
      return;
    }
  }
}

/** Lands as a backup with its data untouched. Following the master is left to the watcher. */
export async function start(member: Member): Promise<void> {
  const running = await forDatabases(member, 'all', (database) => isServerRunning(member, database));
  const down = member.spec.databases.filter((_, index) => !running[index]).map(({ key }) => key);
  await forDatabases(member, down, async (database) => {
    prepareFile(member, database);
    checkRecords(member, database);
    await startServer(member, database);
  });
  noteSilence(member, false);
  // First, so that it listens by the time of the notification. It waits for the lock.
  await callBackground(member, 'wake');
  await offerCopy(member);
}
