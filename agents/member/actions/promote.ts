import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../lib/system/errors';
import { callBackground } from '../../ocf/background';
import { nextPeerListenerStep } from '../rules/copying';
import { judgeHealth } from '../../lib/protocol/health';
import type { Listener, Observed } from '../../lib/protocol/observed';
import { followersOf, namesOf } from '../rules/peers';
import {
  explainPromotion,
  listClosedForPromotion,
  LONE_HISTORY,
  nextPromoteStep,
  openTerm,
  reserveTerm,
} from '../rules/promotion';
import { reportBackup, reportMaster } from '../rules/report';
import { decideSchemaMove, hashSchemaSet } from '../../lib/protocol/schema-move';
import { UNFIT_SCORE } from '../rules/score';
import { MASTER_SCORE } from '../../lib/protocol/successor';
import { writeConnection } from './client-connection';
import { startCompanion } from './companion';
import { convert } from './convert';
import { forgetDamage } from './database-files';
import { noteEvent } from './history';
import { forDatabases, type Member } from './member';
import { observeLocal } from './observe-local';
import { publish } from './publish';
import { control, restartOutdated, setListeners, withDatabase } from './server';
import { endShutOut } from './shut-out';
import { cancelFailedHandOver } from './steer';
import { askAround, outdateSurveys, PATIENCE_MILLISECONDS, seemsMaster, type Surroundings } from './survey';
import { takeStep } from './take-step';
import { lacksVip, listenOnArrival } from './vip';
import { noteVacancy } from './witness';
import { writeNotes } from './write-notes';

/** Returns once this member is parked on the best copy that there is. */
async function catchUp(member: Member): Promise<{ observed: Observed; term: number }> {
  let surroundings: Surroundings | undefined;
  for (;;) {
    surroundings ??= await askAround(member, PATIENCE_MILLISECONDS);
    const observed = { ...surroundings, ...(await observeLocal(member)) };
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
    await takeStep(member, observed, step);
    if (step.kind === 'wait') await sleep(50);
    // Every hand-over begins by parking, which takes no time and changes no one else.
    if (step.kind !== 'park') surroundings = undefined;
  }
}

/** Gives the member as it then serves. */
async function takeOver(
  member: Member,
  observed: Observed,
  term: number,
  listeners: Listener[],
): Promise<Observed> {
  const { store, deadline } = member;
  const { databases, peers } = observed;
  // Before anyone can count this member as promoted, so that no rising backup takes the role away.
  const scoring = store.writeScore(MASTER_SCORE, deadline);
  const writes = [scoring, store.writeFloor(reserveTerm(observed, term), deadline)];
  // A failure withdraws the score, and must not be overtaken by this write of it.
  await Promise.allSettled(writes);
  await Promise.all(writes);

  const move = decideSchemaMove(observed);
  const conversionFailure = move.kind === 'convert' ? await convert(member, databases, move.keys) : undefined;
  if (move.kind === 'convert') {
    const changes = databases
      .filter(({ key }) => move.keys.includes(key))
      .map(({ key, live, installed }) => `${key} ${live.version} to ${installed?.version ?? ''}`);
    const result = conversionFailure === undefined ? 'converted' : `failed: ${conversionFailure}`;
    noteEvent(member, {
      who: 'pacemaker',
      what: 'schema',
      why: `newer schemas are installed: ${changes.join(', ')}`,
      result,
    });
  }
  const converted = move.kind === 'convert' && conversionFailure === undefined;
  const schemaSets = (converted ? (['installed', 'live'] as const) : (['live'] as const)).map((which) =>
    hashSchemaSet(databases, which),
  );

  endShutOut(member);
  // Only a salvage promotes a damaged copy.
  member.spec.databases.forEach(forgetDamage);
  // No one may write before the new term is in the data.
  await setListeners(member, listClosedForPromotion(observed), false);
  await forDatabases(member, 'all', (database) =>
    control(member, database, (server) => server.makeWritable()),
  );
  const newTerm = {
    term,
    tag: randomBytes(4).toString('hex'),
    newHistory: `${store.alone ? LONE_HISTORY : ''}${randomBytes(8).toString('hex')}`,
    schemaSets,
  };
  await writeNotes(member, databases, (database) => ({
    format: 1,
    record: openTerm(database, databases, newTerm),
    followers: namesOf(followersOf(peers)),
    companion: member.spec.companion && observed.installed.northd,
    conversionFailure,
    since: Date.now(),
  }));
  await forDatabases(member, 'all', (database) =>
    withDatabase(member, database, (session) => writeConnection(member, session, database)),
  );
  await setListeners(member, listeners, true);
  const [local] = await Promise.all([observeLocal(member), startCompanion(member)]);
  const serving = { ...observed, ...local };
  const listener = nextPeerListenerStep(serving);
  if (listener) await takeStep(member, serving, listener);
  return serving;
}

/** The caller holds the lock. It may tell Pacemaker at `onServing`, and is then still there when the VIP starts. */
export async function promote(member: Member, onServing?: () => Promise<void>): Promise<void> {
  if ((await seemsMaster(member)) && judgeHealth(await observeLocal(member)).state === 'master') return;
  outdateSurveys(member);
  member.store.expectWrite(member.deadline);
  const event = { who: 'pacemaker', what: 'promotion', why: 'Pacemaker chose this member' };
  const awaitsVip = onServing !== undefined && lacksVip(member);
  let serving: Observed;
  try {
    const { observed, term } = await catchUp(member);
    event.why = explainPromotion(observed);
    await cancelFailedHandOver(member, observed);
    serving = await takeOver(member, observed, term, awaitsVip ? ['local'] : ['local', 'clients']);
    await onServing?.();
    noteVacancy(member, observed);
    noteEvent(member, { ...event, result: `master in term ${term}` });
  } catch (error) {
    noteEvent(member, { ...event, result: `failed: ${messageOf(error)}` });
    // Pacemaker never lowers a score, and an unchanged one would bring the role straight back.
    await member.store.writeScore(UNFIT_SCORE, member.deadline).catch(() => undefined);
    throw error;
  }
  await Promise.all([
    awaitsVip && listenOnArrival(member),
    publish(member, reportMaster(serving), { score: MASTER_SCORE }).catch((error: unknown) =>
      member.log.warn(`cannot tell the cluster yet: ${messageOf(error)}`),
    ),
  ]);
  await callBackground(member, 'wake');
}
