import type { Member, Observed } from '../../../../schemas/observed';
import type { RaftDatabase } from '../../../../schemas/raft';
import type { SetMove, UpdateRecord } from '../../../../schemas/update-record';
import { LONGEST_TIMER } from '../../../core/decide/election-timer';
import { isRunning } from '../../../core/decide/members';
import { halt, type Wait, wait } from '../../../core/decide/progress';
import { listPresent } from '../../../core/update/decide/entries';
import { findMove } from '../../../core/update/decide/installed';
import { isTimerChanging, listDatabases, listRaised } from '../../../core/update/decide/raft';
import { checkInstalled, isWanted, rehearse } from './schema-gate';
import type { ServerAction, Step } from './step';

// A conversion blocks the leader, and then each follower. If that outlasts the election timer, the leader is
// voted out and the conversion may be lost. So: rehearse, raise the timers, convert, and lower them again.

/**
 * A leader blocks for somewhat more than the processor time that was rehearsed, and its last heartbeat may be a third
 * of the timer old by then. The rest is for a node that is busy, or slower than the one that rehearsed.
 */
const TIMER_PER_REHEARSED = 10;

export const chooseTimer = (rehearsed: number): number =>
  Math.min(LONGEST_TIMER, Math.ceil((rehearsed * TIMER_PER_REHEARSED) / 1000) * 1000);

function setTimer(
  cluster: Observed,
  { key, name, leader, hasMajority }: RaftDatabase,
  milliseconds: number,
): ServerAction | Wait {
  if (leader === undefined || !hasMajority) return wait('no-quorum', `${name} has no leader that answers`);
  if (isTimerChanging(cluster, key))
    return wait('timer-changing', `the election timer of ${name} is changing`);
  return { kind: 'set-timer', node: leader, key, milliseconds };
}

/**
 * A timer may at most double at a time. A follower times its wait for the leader before it hears of a change, and so
 * goes by the last value but one: the last step is tiny.
 */
function raiseTimer(cluster: Observed, database: RaftDatabase, wanted: number): Step {
  const { electionTimer: now = wanted } = database;
  return setTimer(cluster, database, now < wanted - 1 ? Math.min(now * 2, wanted - 1) : wanted);
}

/** Undefined once every timer is as the update found it. */
export function lowerTimer(cluster: Observed, record: UpdateRecord): ServerAction | Wait | undefined {
  const [raised] = listRaised(cluster, record);
  return raised && setTimer(cluster, raised.database, raised.usual);
}

const hasConverted = ({ report }: Member, key: string): boolean => {
  const { live, installed } = report?.databases[key] ?? {};
  return live !== undefined && live.hash === installed?.hash;
};

/** The move that the update is to make once every member is done, as `model` shows it. */
export function findConversion(
  cluster: Observed,
  record: UpdateRecord,
): { model: Member; move: SetMove } | undefined {
  const model = listPresent(cluster, record).find((member) => isWanted(record, member));
  const move = model && findMove(model);
  return move && { model, move };
}

/** Every member is done and in sync. Undefined once the live schemas are the ones to end with. */
export function convert(cluster: Observed, record: UpdateRecord): Step | undefined {
  const members = listPresent(cluster, record);
  const { model, move } = findConversion(cluster, record) ?? {};
  if (!model?.report || !move) return undefined;
  const differing = checkInstalled(model.node, model.report, members);
  if (differing) return halt(differing.code, `nothing was converted, since ${differing.why}`);

  const { rehearsed } = record;
  const cost = ({ key }: RaftDatabase): number => rehearsed?.milliseconds?.[key] ?? 0;
  // Once one member has applied a conversion, it is committed. The largest is the likeliest to fail, so it goes first.
  const left = listDatabases(cluster)
    .filter(({ key }) => !members.some((member) => isRunning(member) && hasConverted(member, key)))
    .toSorted((a, b) => cost(b) - cost(a));
  const [first] = left;
  if (!first) return wait('converting', `${model.node} has not applied the conversion yet`);
  if (rehearsed?.to !== move.to || !rehearsed.fresh) return rehearse(record, model, move);

  const low = left.filter((each) => (each.electionTimer ?? 0) < chooseTimer(cost(each)));
  // The usual timers are on record before any is touched, so that whoever takes over can put them back.
  if (record.converting !== move.to || low.some(({ key }) => record.timers?.[key] === undefined)) {
    const usual = low.flatMap(({ key, electionTimer }) =>
      electionTimer ? [[key, electionTimer] as const] : [],
    );
    return { kind: 'begin-conversion', move, timers: { ...Object.fromEntries(usual), ...record.timers } };
  }
  if (low[0]) return raiseTimer(cluster, low[0], chooseTimer(cost(low[0])));
  if (first.leader === undefined) return wait('no-quorum', `${first.name} has no leader`);
  return { kind: 'convert', node: first.leader, key: first.key };
}
