import type { DatabaseSpec } from '../../lib/protocol/spec';
import { messageOf } from '../../lib/system/errors';
import { describeFailure } from '../../ocf/ending';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { isServerRunning, startServer, writeEmptyFile } from './daemons/servers';
import { unheldSealFile } from './demote';
import { readPrevious, restorePrevious, archiveFile } from './files/database-files';
import { noteEvent } from './history/events';
import { forDatabases, type Member, whileLocked, within } from './member';
import { observeLocal } from './observe/local';
import { noteSilence } from './observe/silence';
import { PATIENCE_MILLISECONDS, review, observeCluster } from './observe/cluster';
import { cancelFailedHandOver } from './steps/claims';
import { publish } from './steps/publish';
import { takeStep } from './steps/take-step';

/** Never converts: a usable file is served on the schema that it has. */
function prepareFile(member: Member, database: DatabaseSpec): void {
  const state = member.storage.inspect(database);
  if (state === 'usable') return;
  if (state === 'clustered') {
    throw new OcfError(
      Ocf.badArguments,
      `${database.file} belongs to a Raft cluster: convert it or move it away`,
    );
  }
  if (state !== 'missing') {
    const result = `kept ${archiveFile(member, database, 'set-aside', database.file, 'link')}`;
    noteEvent(member, { who: 'agent', what: 'set-aside', why: `${database.file} was ${state}`, result });
  }
  if (readPrevious(member, database)) restorePrevious(member, database);
  else
    member.files.moveDurably(
      writeEmptyFile(member, database, member.installed.readSchema(database)),
      database.file,
    );
}

/** A promote that comes in the same transition must find this copy offered, and its report published. */
async function offerCopy(member: Member): Promise<void> {
  for (;;) {
    const reviewed = review(await observeCluster(member, PATIENCE_MILLISECONDS), await observeLocal(member));
    if (!reviewed) throw new Error('a server ended just after it was started: see its log');
    const { observed, step, attributes } = reviewed;
    if (
      ['undo-conversion', 'restore-previous', 'drop-previous', 'listen'].includes(step.kind) &&
      !member.deadline.passed
    ) {
      await takeStep(member, observed, step);
    } else {
      // Pacemaker would promote it again as soon as it has a score.
      if (observed.failedPromotes)
        await cancelFailedHandOver(within(member, PATIENCE_MILLISECONDS), observed);
      await publish(member, attributes);
      return;
    }
  }
}

async function startLocked(member: Member): Promise<void> {
  const running = await forDatabases(member, 'all', (database) => isServerRunning(member, database));
  const down = member.spec.databases.filter((_, index) => !running[index]).map(({ key }) => key);
  await forDatabases(member, down, async (database) => {
    prepareFile(member, database);
    await startServer(member, database);
  });
  noteSilence(member, false);
  // First, so that it listens by the time of the notification. It waits for the lock.
  await member.processes.callWatcher('wake', member.deadline);
  await offerCopy(member);
}

/** Lands as a backup with its data untouched. Following the master is left to the watcher. */
export async function start(member: Member): Promise<void> {
  try {
    await whileLocked(member, member.deadline, () => startLocked(member));
  } catch (error) {
    // Pacemaker keeps only the last failure's reason, and the backups may not have read the demote's yet.
    const reason = member.files.read(unheldSealFile(member));
    if (reason === undefined) throw error;
    member.log.error(`start: ${messageOf(error)}`);
    throw new OcfError(describeFailure(error).exit, reason);
  }
  member.files.remove(unheldSealFile(member));
}
