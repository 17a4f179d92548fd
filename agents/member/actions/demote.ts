import { formatPosition, type Position } from '../../../schemas/position';
import { NoQuorumError } from '../../lib/cib/quorum';
import { formatUnheldSeal, raiseFloor } from '../../lib/protocol/floor';
import { ALL_DIED, judgeHealth } from '../../lib/protocol/health';
import type { Database } from '../../lib/protocol/observed';
import { messageOf } from '../../lib/system/errors';
import { runFile } from '../../lib/system/run-folder';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { remoteFor } from '../ports/remotes';
import { followersOf, isRunning } from '../rules/peers';
import { advanceStep } from '../rules/promotion';
import { reportBackup } from '../rules/report';
import { UNFIT_SCORE } from '../rules/score';
import { judgeSeal } from '../rules/seal';
import { stopCompanion } from './daemons/companion';
import { control, park, withDatabase, writeNotes } from './daemons/servers';
import { forDatabases, type Member, seizeLock, within } from './member';
import { observeLocal, observeServer } from './observe/local';
import { askPeer } from './observe/peers';
import { limitAfterSilence } from './observe/silence';
import {
  invalidateObservations,
  readClusterState,
  readLastObservation,
  type ClusterState,
} from './observe/cluster';
import { publish } from './steps/publish';
import { publishClients } from './watcher/client-list';

// Rule 6: demote succeeds only once the floor holds the seal, or every running backup does.

const SEAL_MILLISECONDS = 20_000;
const PEER_MILLISECONDS = 1000;
const CIB_MILLISECONDS = 5000;

interface Sealed {
  seal: Record<string, Position>;
  /** The backups that hold it. */
  holders: string[];
  /** A running backup does not, and may not hear in time of those that do. */
  isMissed: boolean;
  /** With the floor as it is to be. Absent if the CIB could not be read. */
  cluster?: ClusterState;
}

/** A node in standby is stopped before its successor is promoted, so the seal must travel now, CIB or no CIB. */
async function awaitHolders(
  member: Member,
  seal: Sealed['seal'],
  earlier: ClusterState | undefined,
): Promise<Sealed> {
  const began = member.clock.uptime();
  const patience = member.deadline.within(Math.min(SEAL_MILLISECONDS, member.deadline.left / 2));
  const read = (): Promise<ClusterState | undefined> =>
    readClusterState(within(member, CIB_MILLISECONDS)).catch(() => undefined);
  for (let seen = earlier ?? (await read()); ; seen = await read()) {
    const { peers } = seen ?? readLastObservation(member);
    const followers = followersOf(peers);
    const asked = await Promise.all(followers.map((peer) => askPeer(member, peer, PEER_MILLISECONDS)));
    const { done, holders } = judgeSeal(seal, asked, member.clock.uptime() - began);
    if (done || patience.passed) {
      const floor = raiseFloor(seen?.floor, seal, [member.store.node, ...holders]);
      const isMissed = peers.some((peer) => isRunning(peer) && !holders.includes(peer.node));
      return { seal, holders, isMissed, cluster: seen && { ...seen, floor } };
    }
    await member.clock.sleep(20);
  }
}

async function writeFloor({ store, deadline }: Member, { cluster }: Sealed, demoted: number): Promise<void> {
  if (!cluster?.floor) throw new Error('the CIB cannot be read');
  if (cluster.floorRecord === 'unreadable') throw new Error('its record cannot be read');
  await store.writeFloor({ ...cluster.floor, demoted }, deadline.within(deadline.left / 2));
}

/** Where the start that recovers this member finds the reason. */
export const unheldSealFile = (member: Member): string => runFile(member, 'unheld-seal');

function failWithSeal(member: Member, reason: string, cause: unknown): Error {
  try {
    member.files.write(unheldSealFile(member), reason);
  } catch (error) {
    member.log.warn(`cannot note the seal: ${messageOf(error)}`);
  }
  return new Error(reason, { cause });
}

/** The floor rises whether or not the seal has arrived: if it has not, the cluster waits for this copy. */
async function raiseFloorToSeal(member: Member, sealed: Sealed, demoted: number): Promise<void> {
  const { log } = member;
  const { seal, holders, isMissed } = sealed;
  try {
    await writeFloor(member, sealed, demoted);
  } catch (error) {
    log.warn(`cannot raise the floor: ${messageOf(error)}`);
    // Without quorum, nothing that this partition records reaches the one that promotes.
    if ((holders.length === 0 || isMissed) && !(error instanceof NoQuorumError))
      throw failWithSeal(member, formatUnheldSeal(seal, holders), error);
  }
  const at = [...new Set(Object.values(seal).map(formatPosition))].join(', ');
  if (holders.length > 0) log.info(`demoted at ${at}, which ${holders.join(', ')} also hold`);
  else log.warn(`demoted at ${at}, which no backup holds: the next master must copy from this node`);
}

const SILENCE_MILLISECONDS = 25_000;
const PATIENCE_MILLISECONDS = 1000;

/** A server that stays silent for longer than a copy takes is left to stop, which can kill it. */
async function observeAnswering(member: Member): Promise<{ databases: Database[]; silence?: string }> {
  const deadline = limitAfterSilence(member).deadline.within(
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
    await withDatabase(member, database, (session) => session.writeNote(undefined, member.deadline));
    await park(member, database);
    await control(member, database, (server) => server.setRemotes([remoteFor('local', database)], true));
  });
}

/** Also runs on a member that is half dead or half promoted, and seals what it can. */
export async function demoteLocked(member: Member): Promise<void> {
  const { store, deadline, log } = member;
  const warn =
    (what: string) =>
    (error: unknown): undefined => {
      log.warn(`${what}: ${messageOf(error)}`);
    };
  const demoted = member.clock.now();
  invalidateObservations(member);
  // Only the master writes the floor, so the CIB can be read while this member is sealed.
  store.expectWrite(deadline);
  const reading = readClusterState(within(member, PATIENCE_MILLISECONDS)).catch(() => undefined);
  const [{ databases, silence }] = await Promise.all([
    observeAnswering(member),
    stopCompanion(member),
    publishClients(within(member, PATIENCE_MILLISECONDS)).catch(warn('cannot list the clients')),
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
      const cluster = sealed?.cluster ?? (await readClusterState(member));
      return publish(member, reportBackup({ ...cluster, ...local }));
    };
    await tell().catch(warn('cannot tell the cluster'));
  } finally {
    // Its failure goes before any other, since the backups read the seal in its reason.
    await raising;
  }
}

export async function demote(member: Member): Promise<void> {
  await seizeLock(member, member.deadline);
  await demoteLocked(member);
}
