import { judgeHealth } from '../../lib/protocol/health';
import type { Listener, Observed } from '../../lib/protocol/observed';
import { decideSchemaMove, hashSchemaSet } from '../../lib/protocol/schema-move';
import { MASTER_SCORE } from '../../lib/protocol/successor';
import { messageOf } from '../../lib/system/errors';
import { settleAll } from '../../lib/system/settle';
import { nextPeerListenerStep } from '../rules/copying';
import { followersOf, namesOf } from '../rules/peers';
import {
  explainConversion,
  explainPromotion,
  listClosedForPromotion,
  LONE_HISTORY,
  nextPromoteStep,
  openTerm,
  reserveTerm,
} from '../rules/promotion';
import { reportBackup, reportMaster } from '../rules/report';
import { UNFIT_SCORE } from '../rules/score';
import { awaitVip, endShutOut, lacksVip, listenOnArrival } from './daemons/clients';
import { startCompanion } from './daemons/companion';
import { noteOpening, noteUnopened } from './daemons/opening';
import { control, restartOutdated, setListeners, writeConnections, writeNotes } from './daemons/servers';
import { forgetDamage } from './files/database-files';
import { noteEvent } from './history/events';
import { noteNoMaster } from './history/incidents';
import { forDatabases, type Member, whileLocked } from './member';
import { observeLocal } from './observe/local';
import {
  askPeers,
  invalidateObservations,
  PATIENCE_MILLISECONDS,
  saveObservation,
  seemsMaster,
  type ClusterState,
} from './observe/cluster';
import { cancelFailedHandOver } from './steps/claims';
import { convert } from './steps/convert';
import { publish } from './steps/publish';
import { takeStep, writeReservation } from './steps/take-step';

/** For the steps of every hand-over: each line of the log starts a process, while clients wait. */
const quietly = (member: Member): Member => ({ ...member, log: { ...member.log, info: member.log.debug } });

/** Returns once this member is parked on the best copy that there is. */
async function catchUp(member: Member): Promise<{ observed: Observed; term: number }> {
  let cluster: ClusterState | undefined;
  for (;;) {
    cluster ??= await askPeers(member, PATIENCE_MILLISECONDS);
    const observed = { ...cluster, ...(await observeLocal(member)) };
    const health = judgeHealth(observed);
    if (health.state !== 'backup')
      throw new Error(`not promoted: ${'why' in health ? health.why : `it is ${health.state}`}`);
    if (await restartOutdated(member, observed)) continue;
    const step = nextPromoteStep(observed);
    if (step.kind === 'take-over') return { observed, term: step.term };
    if (step.kind === 'refuse') throw new Error(`not promoted: ${step.why}`);
    if (member.deadline.left < 1000) throw new Error(`not promoted in time: ${step.why}`);
    if (step.kind === 'copy')
      await member.store.writeReport(reportBackup(observed, step).report, member.deadline);
    await takeStep(step.code === 'source-changed' ? quietly(member) : member, observed, step);
    if (step.kind === 'wait') await member.clock.sleep(50);
    // Every hand-over begins by parking, which takes no time and changes no one else.
    if (step.kind !== 'park') cluster = undefined;
  }
}

const isSpare = ({ floor }: Observed, term: number): boolean => floor?.term === term;

/** Puts the term and the master's score in the CIB, but for what is there already or can wait for the VIP. */
async function reserve(member: Member, observed: Observed, term: number, scoresNow: boolean): Promise<void> {
  const { store, deadline } = member;
  const writes = [
    // Before anyone can count this member as promoted, so that no rising backup takes the role away.
    ...(scoresNow ? [store.writeScore(MASTER_SCORE, deadline)] : []),
    isSpare(observed, term)
      ? store.requireQuorum(deadline)
      : writeReservation(member, reserveTerm(observed, term)),
  ];
  // A failure withdraws the score, and must not be overtaken by this write of it.
  await settleAll(writes);
}

/** Gives the member as it then serves. */
async function takeOver(
  member: Member,
  observed: Observed,
  term: number,
  listeners: Listener[],
): Promise<Observed> {
  const { store } = member;
  const { databases, peers } = observed;
  const move = decideSchemaMove(observed);
  const conversionFailure = move.kind === 'convert' ? await convert(member, databases, move.keys) : undefined;
  const why = explainConversion(observed);
  const result = conversionFailure === undefined ? 'converted' : `failed: ${conversionFailure}`;
  if (why !== undefined) noteEvent(member, { who: 'pacemaker', what: 'schema', why, result });
  const converted = move.kind === 'convert' && conversionFailure === undefined;
  const schemaSets = (converted ? (['installed', 'live'] as const) : (['live'] as const)).map((which) =>
    hashSchemaSet(databases, which),
  );

  endShutOut(member);
  // Only a salvage promotes a damaged copy.
  member.spec.databases.forEach((database) => forgetDamage(member, database));
  // No one may write before the new term is in the data.
  await setListeners(member, listClosedForPromotion(observed), false);
  await forDatabases(member, 'all', (database) =>
    control(member, database, (server) => server.makeWritable()),
  );
  const newTerm = {
    term,
    tag: member.randomHex(4),
    newHistory: `${store.alone ? LONE_HISTORY : ''}${member.randomHex(8)}`,
    schemaSets,
  };
  noteUnopened(member, newTerm.tag);
  await writeNotes(member, databases, (database) => ({
    format: 1,
    record: openTerm(database, databases, newTerm),
    followers: namesOf(followersOf(peers)),
    companion: member.spec.companion && observed.installed.northd,
    conversionFailure,
    since: member.clock.now(),
  }));
  await writeConnections(member);
  noteOpening(member, newTerm.tag);
  await setListeners(member, listeners, true);
  const [local] = await Promise.all([observeLocal(member), startCompanion(member)]);
  const serving = { ...observed, ...local };
  const listener = nextPeerListenerStep(serving);
  if (listener) await takeStep(quietly(member), serving, listener);
  return serving;
}

/** A promote in the watcher goes on after Pacemaker has its answer, and is still there when the VIP starts. */
export interface Lasting {
  onServing: () => Promise<void>;
  /** Whether Pacemaker has gone past starting the VIP, if there is one. */
  isMonitored: () => boolean;
  /** Whether a demote is waiting for the lock. */
  isCalledOff: () => boolean;
  onVip: () => void;
}

/** About as long as the first clients take to be hung up, for which the processor is left alone. */
const HANG_UP_MILLISECONDS = 50;

async function awaitService(member: Member, lasting: Lasting, listensLater: boolean): Promise<void> {
  const { isMonitored, isCalledOff, onVip } = lasting;
  await (listensLater
    ? listenOnArrival(member, isCalledOff)
    : awaitVip(member, () => isMonitored() || isCalledOff()));
  onVip();
  await member.clock.sleep(HANG_UP_MILLISECONDS);
}

export async function promoteLocked(member: Member, lasting?: Lasting): Promise<void> {
  if ((await seemsMaster(member)) && judgeHealth(await observeLocal(member)).state === 'master') return;
  invalidateObservations(member);
  member.store.expectWrite(member.deadline);
  const event = { who: 'pacemaker', what: 'promotion', why: 'Pacemaker chose this member' };
  const listensLater = lasting !== undefined && lacksVip(member);
  let taken: { observed: Observed; term: number; serving: Observed; scoresNow: boolean };
  try {
    const { observed, term } = await catchUp(member);
    event.why = explainPromotion(observed);
    await cancelFailedHandOver(member, observed);
    // The backups hold their news back for a few seconds, which a conversion may outlast.
    const scoresNow = !lasting || !isSpare(observed, term) || decideSchemaMove(observed).kind === 'convert';
    await reserve(member, observed, term, scoresNow);
    const serving = await takeOver(member, observed, term, listensLater ? ['local'] : ['local', 'clients']);
    // The watcher's checks go by this, and its own next look may be held up by a dead peer.
    saveObservation(member, serving, serving.databases[0]?.note?.record.at);
    taken = { observed, term, serving, scoresNow };
    await lasting?.onServing();
  } catch (error) {
    noteEvent(member, { ...event, result: `failed: ${messageOf(error)}` });
    // Pacemaker never lowers a score, and an unchanged one would bring the role straight back.
    await member.store.writeScore(UNFIT_SCORE, member.deadline).catch(() => undefined);
    throw error;
  }
  const time = member.clock.now();
  if (lasting) await awaitService(member, lasting, listensLater);
  noteNoMaster(member, taken.observed, time);
  noteEvent(member, { ...event, time: new Date(time).toISOString(), result: `master in term ${taken.term}` });
  if (lasting?.isCalledOff()) return;
  await publish(member, reportMaster(taken.serving), {
    score: taken.scoresNow ? MASTER_SCORE : undefined,
  }).catch((error: unknown) => member.log.warn(`cannot tell the cluster yet: ${messageOf(error)}`));
  await member.processes.callWatcher('wake', member.deadline);
}

export const promote = (member: Member): Promise<void> =>
  whileLocked(member, member.deadline, () => promoteLocked(member));
