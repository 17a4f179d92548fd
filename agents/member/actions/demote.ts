import type { ClientList } from '../../../schemas/master-note';
import { formatPosition, type Position } from '../../../schemas/position';
import { NoQuorumError } from '../../lib/cib/quorum';
import { formatUnheldSeal, raiseFloor } from '../../lib/protocol/floor';
import { ALL_DIED, judgeHealth } from '../../lib/protocol/health';
import type { Database } from '../../lib/protocol/observed';
import { messageOf } from '../../lib/system/errors';
import { runFile } from '../../lib/system/run-folder';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { remoteFor } from '../ports/remotes';
import { mayFloorWait } from '../rules/hand-over';
import { followersOf, isRunning, namesOf } from '../rules/peers';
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
  saveObservation,
  type ClusterState,
} from './observe/cluster';
import { oweFloor } from './steps/owed-floor';
import { publish } from './steps/publish';
import { dismissClients } from './watcher/client-list';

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
  /** Absent if the CIB could not be read. */
  cluster?: ClusterState;
}

/** A node in standby is stopped before its successor is promoted, so the seal must travel now, CIB or no CIB. */
async function awaitHolders(
  member: Member,
  seal: Sealed['seal'],
  earlier: ClusterState | undefined,
  began: number,
): Promise<Sealed> {
  const patience = member.deadline.within(Math.min(SEAL_MILLISECONDS, member.deadline.left / 2));
  const read = (): Promise<ClusterState | undefined> =>
    readClusterState(within(member, CIB_MILLISECONDS)).catch(() => undefined);
  for (let seen = earlier ?? (await read()); ; seen = await read()) {
    const { peers } = seen ?? readLastObservation(member);
    const followers = followersOf(peers);
    const asked = await Promise.all(followers.map((peer) => askPeer(member, peer, PEER_MILLISECONDS)));
    const { done, holders } = judgeSeal(seal, asked, member.clock.uptime() - began);
    if (done || patience.passed) {
      const isMissed = peers.some((peer) => isRunning(peer) && !holders.includes(peer.node));
      return { seal, holders, isMissed, cluster: seen };
    }
    await member.clock.sleep(20);
  }
}

const withRaisedFloor = ({ seal, holders, cluster }: Sealed): ClusterState | undefined =>
  cluster && { ...cluster, floor: raiseFloor(cluster.floor, seal, [cluster.node, ...holders]) };

async function writeFloor({ store, deadline }: Member, sealed: Sealed, demoted: number): Promise<void> {
  const cluster = withRaisedFloor(sealed);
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

function logSeal({ log }: Member, { seal, holders }: Pick<Sealed, 'seal' | 'holders'>): void {
  const at = [...new Set(Object.values(seal).map(formatPosition))].join(', ');
  if (holders.length > 0) log.info(`demoted at ${at}, which ${holders.join(', ')} also hold`);
  else log.warn(`demoted at ${at}, which no backup holds: the next master must copy from this node`);
}

/**
 * Rule 8. Gives the seal's holders if the floor, the report and the score are left until the successor has the VIP.
 * It goes by the last observation: a member that has started since then has no copy until the master has noted it.
 */
async function putOffWrites(
  member: Member,
  serving: Database[],
  seal: Sealed['seal'],
): Promise<string[] | undefined> {
  const { peers, floor } = readLastObservation(member);
  const { node } = member.store;
  const backups = followersOf(peers);
  const holders = namesOf(backups);
  if (!mayFloorWait({ node, peers, floor }, serving, seal, holders)) return undefined;
  const hasty = within(member, PEER_MILLISECONDS);
  const isHeld = await hasty.deadline.until(async () => {
    const asked = await Promise.all(backups.map((peer) => askPeer(hasty, peer, PEER_MILLISECONDS)));
    return judgeSeal(seal, asked, 0).done;
  }, 5);
  if (!isHeld) return undefined;
  try {
    oweFloor(member, { positions: seal, holders: [node, ...holders] });
  } catch {
    return undefined;
  }
  // By its report it is the master still, and would name its successor as lagging.
  saveObservation(member, { node, peers, published: {} }, undefined);
  return holders;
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
    // A backup has not flushed the seal yet, so one alone could lose it with its power.
    if ((holders.length < 2 || isMissed) && !(error instanceof NoQuorumError))
      throw failWithSeal(member, formatUnheldSeal(seal, isMissed ? holders : []), error);
  }
  logSeal(member, sealed);
}

const SILENCE_MILLISECONDS = 25_000;
const PATIENCE_MILLISECONDS = 1000;

/** A server that stays silent for longer than a copy takes is left to stop, which can kill it. */
const limitSilence = (member: Member): Member =>
  within(limitAfterSilence(member), Math.min(SILENCE_MILLISECONDS, member.deadline.left / 2));

async function observeAnswering(member: Member): Promise<{ databases: Database[]; silence?: string }> {
  let silence: string | undefined;
  const servers = await forDatabases(member, 'all', (database) =>
    observeServer(member, database).catch((error: unknown) => {
      silence = messageOf(error);
      return undefined;
    }),
  );
  return { databases: servers.flatMap((server) => server?.database ?? []), silence };
}

/** Rule 5: shuts out every writer, and then writes the last position of this term. */
async function writeSeal(
  member: Member,
  serving: Database[],
  demoted: number,
  clients?: ClientList,
): Promise<Record<string, Position>> {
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
      const note = { ...database.note, record: { ...advanceStep(database.note.record, true), demoted } };
      if (clients && database.key === member.spec.databases[0]?.key) note.clients = clients;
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

/**
 * Also runs on a member that is half dead or half promoted, and seals what it can. The watcher gives `onStepDown`
 * where Pacemaker goes on to promote another member, and makes good later what is then left unwritten.
 */
export async function demoteLocked(member: Member, onStepDown?: () => Promise<void>): Promise<void> {
  const { store, deadline, log } = member;
  const demoted = member.clock.now();
  invalidateObservations(member);
  if (!onStepDown) store.expectWrite(deadline);
  // Only the master writes the floor, so the CIB can be read while this member is sealed.
  const reading = onStepDown
    ? undefined
    : readClusterState(within(member, PATIENCE_MILLISECONDS)).catch(() => undefined);
  const [clients, { databases, silence }] = await Promise.all([
    dismissClients(limitSilence(member)),
    observeAnswering(limitSilence(member)),
    stopCompanion(member),
  ]);
  if (databases.length === 0 && silence === undefined) {
    throw new OcfError(Ocf.notRunning, ALL_DIED);
  }

  const serving = databases.filter(({ note, writable }) => note && writable);
  const seal = await writeSeal(member, serving, demoted, clients);
  const began = member.clock.uptime();
  const isSealed = Object.keys(seal).length > 0;
  const holders =
    onStepDown && isSealed && silence === undefined && (await putOffWrites(member, serving, seal));
  if (holders) {
    await stepDown(member, serving);
    await onStepDown();
    logSeal(member, { seal, holders });
    return;
  }
  const sealed = isSealed ? await awaitHolders(member, seal, await reading, began) : undefined;
  // Clients wait for all of this, and no one is promoted before it has ended, so its order is free.
  const raising = sealed && raiseFloorToSeal(member, sealed, demoted);
  raising?.catch(() => undefined);
  try {
    await stepDown(member, serving);
    if (silence !== undefined) throw new Error(silence);
    const local = await observeLocal(member);
    const tell = async (): Promise<unknown> => {
      if (judgeHealth(local).state !== 'backup') return store.writeScore(UNFIT_SCORE, deadline);
      const cluster = (sealed && withRaisedFloor(sealed)) ?? (await readClusterState(member));
      return publish(member, reportBackup({ ...cluster, ...local }));
    };
    await tell().catch((error: unknown) => log.warn(`cannot tell the cluster: ${messageOf(error)}`));
  } finally {
    // Its failure goes before any other, since the backups read the seal in its reason.
    await raising;
  }
}

export async function demote(member: Member): Promise<void> {
  await seizeLock(member, member.deadline);
  await demoteLocked(member);
}
