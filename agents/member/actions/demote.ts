import type { Position } from '../../../schemas/position';
import { messageOf } from '../../lib/system/errors';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { writeNote } from '../../lib/ovsdb/helper-database';
import { ALL_DIED, judgeHealth } from '../../lib/protocol/health';
import type { Database } from '../../lib/protocol/observed';
import { advanceStep } from '../rules/promotion';
import { reportBackup } from '../rules/report';
import { UNFIT_SCORE } from '../rules/score';
import { publishClients } from './client-list';
import { stopCompanion } from './companion';
import { forDatabases, type Member } from './member';
import { observeLocal, observeServer } from './observe-local';
import { publish } from './publish';
import { awaitHolders, raiseFloorToSeal } from './secure-seal';
import { control, park, remoteFor, withDatabase } from './server';
import { withPatienceLeft } from './silence';
import { outdateSurveys, readSurroundings } from './survey';
import { writeNotes } from './write-notes';

const SILENCE_MILLISECONDS = 25_000;
const PATIENCE_MILLISECONDS = 1000;

/** A server that stays silent for longer than a copy takes is left to stop, which can kill it. */
async function observeAnswering(member: Member): Promise<{ databases: Database[]; silence?: string }> {
  const deadline = withPatienceLeft(member).deadline.within(
    Math.min(SILENCE_MILLISECONDS, member.deadline.left / 2),
  );
  let silence: string | undefined;
  const servers = await forDatabases(member, 'all', (database) =>
    observeServer({ ...member, deadline }, database).catch((error: unknown) => {
      silence = messageOf(error);
      return undefined;
    }),
  );
  return { databases: servers.flatMap((server) => server?.database ?? []), silence };
}

/** Rule 5: shuts out every writer, and then writes the last position of this term. */
async function writeSeal(member: Member, serving: Database[]): Promise<Record<string, Position>> {
  const keys = serving.map(({ key }) => key);
  await forDatabases(member, keys, (database) =>
    control(member, database, (server) =>
      server.setRemotes([remoteFor('clients', database), remoteFor('local', database)], false),
    ),
  );
  const seal: Record<string, Position> = {};
  await Promise.all(
    serving.map(async (database) => {
      if (!database.note) return;
      const note = { ...database.note, record: advanceStep(database.note.record, true) };
      try {
        await writeNotes(member, [database], () => note);
        seal[database.key] = note.record.at;
      } catch (error) {
        member.log.warn(`cannot seal ${database.key}, so its last writes may be lost: ${messageOf(error)}`);
      }
    }),
  );
  return seal;
}

function stepDown(member: Member, serving: Database[]): Promise<unknown> {
  const keys = serving.map(({ key }) => key);
  return forDatabases(member, keys, async (database) => {
    await withDatabase(member, database, (session) => writeNote(session, undefined, member.deadline));
    await park(member, database);
    await control(member, database, (server) => server.setRemotes([remoteFor('local', database)], true));
  });
}

/** Also runs on a member that is half dead or half promoted, and seals what it can. The caller holds the lock. */
export async function demote(member: Member): Promise<void> {
  const { store, deadline, log } = member;
  const warn =
    (what: string) =>
    (error: unknown): undefined => {
      log.warn(`${what}: ${messageOf(error)}`);
    };
  const demoted = Date.now();
  outdateSurveys(member);
  // Only the master writes the floor, so the CIB can be read while this member is sealed.
  store.expectWrite(deadline);
  const reading = readSurroundings({ ...member, deadline: deadline.within(PATIENCE_MILLISECONDS) }).catch(
    () => undefined,
  );
  const [{ databases, silence }] = await Promise.all([
    observeAnswering(member),
    stopCompanion(member),
    publishClients({ ...member, deadline: deadline.within(PATIENCE_MILLISECONDS) }).catch(
      warn('cannot list the clients'),
    ),
  ]);
  if (databases.length === 0 && silence === undefined) {
    throw new OcfError(Ocf.notRunning, ALL_DIED);
  }

  const serving = databases.filter(({ note, writable }) => note && writable);
  const seal = await writeSeal(member, serving);
  const sealed = Object.keys(seal).length > 0 ? await awaitHolders(member, seal, await reading) : undefined;
  // Clients wait for all of this, and no one is promoted before it has ended, so its order is free.
  const raising = sealed && raiseFloorToSeal(member, sealed, demoted);
  raising?.catch(() => undefined);
  try {
    await stepDown(member, serving);
    if (silence !== undefined) throw new Error(silence);
    const local = await observeLocal(member);
    const tell = async (): Promise<unknown> => {
      if (judgeHealth(local).state !== 'backup') return store.writeScore(UNFIT_SCORE, deadline);
      const surroundings = sealed?.surroundings ?? (await readSurroundings(member));
      return publish(member, reportBackup({ ...surroundings, ...local }));
    };
    await tell().catch(warn('cannot tell the cluster'));
  } finally {
    // Its failure goes before any other, since the backups read the seal in its reason.
    await raising;
  }
}
