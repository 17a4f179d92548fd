import { Deadline } from '../../../../agents/lib/system/deadline';
import { messageOf } from '../../../../agents/lib/system/errors';
import type { ChassisProgress } from '../../../../schemas/chassis';
import type { UpdateRecord } from '../../../../schemas/update-record';
import type { View } from '../../../core/backend';
import { listLeft } from '../../../core/update/decide/entries';
import { listChassis } from '../../../inspect/chassis/decide/names';
import { GRACE } from '../../../inspect/chassis/decide/standing';
import { findOvn, readFleet } from '../../../inspect/chassis/read';
import { judgeFleet } from '../../../inspect/chassis/status';
import { findJump, findLiveRelease, type Jump } from '../decide/controller-order';
import type { Action } from '../decide/step';
import { steerNorthds } from '../new-northd';
import type { Run } from '../run';
import { askChassis, awaitAnswers } from './ask';
import { awaitWhole, haltIf, noteProgress, updateChassis } from './batches';
import { listConcerned } from './decide/batches';
import { pinChassis, restorePins } from './pins';
import { checkUnattended, readScope, reviewChassis, type Scope } from './plan';

// The chassis's part in an update, around the steps of the central nodes.

/** Each brings the new northd, or the new schemas, closer to the chassis. */
const EXPOSING: Action['kind'][] = ['keep-out', 'convert-ahead', 'consent', 'hand-over', 'begin-conversion'];

/** northd notes a request's time a moment after the Southbound has it. */
const MARGIN = 1000;

/** Makes the chassis ready for the central nodes to go on: updated, or else pinned. */
async function prepare(run: Run, seen: View, record: UpdateRecord, jump: Jump): Promise<ChassisProgress> {
  const { order, from, to } = jump;
  const lookAgain = async (): Promise<Scope> => readScope(await awaitWhole(run), run.settings, false);
  let progress = record.chassis ?? (await noteProgress(run, { order, from, to }));
  if (!progress.allPinned && !progress.allUpdated) {
    await steerNorthds(run, seen, { ...record, chassis: progress });
    progress = await (order === 'first'
      ? updateChassis(run, progress)
      : pinChassis(run, progress, (await lookAgain()).hosts));
  }
  // The command, or the schemas that were given, may not have been of the release that the nodes get.
  if (order === 'first') haltIf(await checkUnattended(run, await lookAgain(), jump));
  return progress;
}

/** Status never asks, and a chassis that has frozen looks caught up until someone does. */
async function checkFollowing({ backend, journal, settings, interruption }: Run, seen: View): Promise<void> {
  const ovn = findOvn(backend, seen);
  const fleet = ovn && (await readFleet(ovn));
  if (!ovn || !fleet?.chassis.some(({ report }) => report) || fleet.silenced !== undefined) return;
  const standings = judgeFleet(fleet);
  const awaited = listConcerned(fleet.chassis, settings.excludeChassis).filter(
    (each) => each.report && standings.get(each) !== 'frozen',
  );
  journal.tell('ask-chassis', 'asking the chassis whether they follow northd');
  const request = await askChassis(ovn);
  const answer = (names: string[]): ReturnType<typeof awaitAnswers> =>
    awaitAnswers(ovn, request, names, { end: Deadline.after(GRACE + MARGIN), signal: interruption.soon });
  if (!(await answer([])).passedOn) throw new Error('northd does not answer');
  const late = new Set((await answer(awaited.map(({ name }) => name))).late);
  if (late.size === 0) return;
  const why = `the chassis ${listChassis(awaited.filter(({ name }) => late.has(name)))} has not caught up; see baton chassis`;
  journal.warn({ code: 'chassis-frozen', why });
}

interface Attendant {
  /** True if it has done something, so that the cluster must be looked at again. */
  before(seen: View, action: Action): Promise<boolean>;
  /** `record` is as this process is about to leave it. */
  finish(seen: View, record: UpdateRecord): Promise<void>;
}

export function attendChassis(run: Run): Attendant {
  const { lease, settings, journal, foreseen } = run;
  const attended = settings.chassisRun !== undefined;
  const summarise = (jump?: Jump): string => JSON.stringify(jump?.known && [jump.to, jump.advances]);
  let passed: string | undefined;

  /** The plan's word stands until a node shows what it has really got. */
  async function pass(seen: View, record: UpdateRecord): Promise<ChassisProgress | undefined> {
    const shown = findJump(seen.cluster, record);
    const isForeseen =
      foreseen?.known &&
      (!record.nodes.some(({ after }) => after) || summarise(shown) === summarise(foreseen));
    let jump = isForeseen ? foreseen : shown;
    if (!jump.known || passed === summarise(jump)) return undefined;
    passed = summarise(jump);
    if (!isForeseen && !record.chassis) {
      const review = await reviewChassis(run, seen, record, jump);
      haltIf(review.problem);
      jump = review.jump;
    }
    return attended ? prepare(run, seen, record, jump) : undefined;
  }

  return {
    async before(seen, action) {
      const record = lease.read(seen.cluster);
      // A hook is judged before it changes anything.
      const isJudged = record.kind === 'update' || record.kind === 'schema-upgrade';
      if (!isJudged || !EXPOSING.includes(action.kind)) return false;
      return (await pass(seen, record)) !== undefined;
    },

    async finish(seen, record) {
      const { kind, nodes } = record;
      if (kind === 'restart' || nodes.some(({ state, deferred }) => state !== 'done' && !deferred)) return;
      let progress = (attended ? await pass(seen, record) : undefined) ?? record.chassis;
      if (attended && progress?.order === 'last' && !progress.allUpdated) {
        if ((findLiveRelease(seen.cluster) ?? Infinity) >= (progress.to ?? 0))
          progress = await updateChassis(run, progress);
        else
          journal.warn({
            code: 'chassis-waiting',
            why: 'the chassis are not updated, since the new schemas are not live yet',
          });
      }
      // Each host that went last has its own setting back already.
      const isRestored = progress?.order === 'last' && progress.allUpdated;
      const isOver = progress?.allUpdated ?? listLeft(record).length === 0;
      if (progress?.changedPins && isOver && !isRestored)
        journal.warn(...(await restorePins(run, seen, progress)));
      if (kind !== 'schema-upgrade' && !nodes.some(({ touched }) => touched)) return;
      await checkFollowing(run, seen).catch((error: unknown) =>
        journal.warn({
          code: 'chassis-unchecked',
          why: `whether the chassis follow is unknown: ${messageOf(error)}`,
        }),
      );
    },
  };
}
