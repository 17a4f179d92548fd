import { isKeptOut, type Member, type Observed } from '../../../../schemas/observed';
import type { NodeEntry, UpdateRecord } from '../../../../schemas/update-record';
import { findMember, isRunning } from '../../../core/decide/members';
import { DONE, halt, wait } from '../../../core/decide/progress';
import { listLeft, listPresent, listWaiting, stateOf } from '../../../core/update/decide/entries';
import {
  countLeads,
  describeRaftState,
  isOutdated,
  isWhole,
  listHolding,
} from '../../../core/update/decide/raft';
import { isMovedUnasked } from '../../../core/update/decide/raft-findings';
import { acceptNode } from './node-step';
import { checkEarly } from './schema-gate';
import type { Rules, Step } from './step';
import { convert, findConversion, lowerTimer } from './raft-conversion';
import { checkMajority, findReserve } from './raft-majority';

// On RAFT nothing keeps a member stopped, and no leader is handed over to: one that is told to exit hands over by
// itself. A member that the command has started early does no harm, since the hold keeps it from converting.

/** A long timer makes a crash of the leader as long an outage, so it stands only while a conversion is near. */
function needsLongTimers(cluster: Observed, record: UpdateRecord): boolean {
  const members = listPresent(cluster, record);
  if (listLeft(record).length > 0 || !members.every(isWhole)) return false;
  return members.some(({ sync }) => sync !== 'in-sync') || findConversion(cluster, record) !== undefined;
}

function comesFirst(cluster: Observed, record: UpdateRecord): Step | undefined {
  if (!cluster.quorum) {
    const reserve = findReserve(cluster, record);
    return reserve
      ? { kind: 'start-member', node: reserve.node }
      : wait('no-quorum', 'a database has no leader that answers');
  }
  if (!record.movedUnasked && isMovedUnasked(cluster, record)) return { kind: 'note-move' };
  const open = cluster.members.filter(({ report, raft }) => report && !raft?.holdsConversion);
  if (open.length > 0 && listLeft(record).length > 0)
    return { kind: 'hold', nodes: open.map(({ node }) => node) };
  if (!record.timers || needsLongTimers(cluster, record)) return undefined;
  return lowerTimer(cluster, record) ?? { kind: 'forget-timers' };
}

function awaitCommand(cluster: Observed, { touched }: NodeEntry, { node, role }: Member): Step {
  if (role === 'stopped') return { kind: 'run-command', node };
  const short = checkMajority(cluster, node);
  if (!short) return { kind: 'stop-member', node };
  return touched ? wait(short.code, short.why) : { kind: 'put-back', node };
}

function bringBack(cluster: Observed, record: UpdateRecord, member: Member): Step {
  const { node, report, sync } = member;
  if (isKeptOut(cluster, node)) return { kind: 'let-in', node };
  if (!isWhole(member)) return { kind: 'start-member', node };
  if (!report || sync !== 'in-sync') return wait('rejoining', describeRaftState(member));
  if (!isOutdated(member)) return acceptNode(cluster, record, node, report);
  // One package's script has started it, before another package replaced its program.
  const short = checkMajority(cluster, node);
  return short ? wait(short.code, short.why) : { kind: 'stop-member', node };
}

function continueNode(cluster: Observed, record: UpdateRecord, entry: NodeEntry, member: Member): Step {
  if (!member.report) return wait('offline', describeRaftState(member));
  const state = stateOf(cluster, entry);
  if (state === 'joined') return { kind: 'check-health', node: entry.node };
  return state === 'updated' ? bringBack(cluster, record, member) : awaitCommand(cluster, entry, member);
}

/** The operator's order as far as it goes; then whoever leads the fewest databases. */
export function orderWaiting(cluster: Observed, record: UpdateRecord): string[] {
  const { order = [] } = record.settings;
  const rank = (node: string): number =>
    order.includes(node) ? order.indexOf(node) : order.length + countLeads(cluster, node);
  return listWaiting(cluster, record).sort((a, b) => rank(a) - rank(b));
}

function finish(cluster: Observed, record: UpdateRecord): Step {
  // A deferred member has the old software still, so the schema and the hold stay.
  if (listLeft(record).length > 0) return DONE;
  const nodes = listHolding(cluster);
  return convert(cluster, record) ?? (nodes.length > 0 ? { kind: 'release', nodes } : DONE);
}

function beginNext(cluster: Observed, record: UpdateRecord, turn: string | undefined): Step {
  // A site's tooling may have stopped the member before it called the hook.
  const lagging = listPresent(cluster, record).find(
    (member) => member.sync !== 'in-sync' && (member.node !== turn || isRunning(member)),
  );
  if (lagging) return wait('not-in-sync', describeRaftState(lagging));
  const waiting = orderWaiting(cluster, record);
  const node = turn ?? waiting[0];
  const early = record.kind !== 'restart' && listLeft(record).length > 0 && checkEarly(cluster, record);
  if (early || node === undefined) return early || finish(cluster, record);

  const short = findMember(cluster, node)?.role === 'stopped' ? undefined : checkMajority(cluster, node);
  if (short) return short;
  if (record.settings.pauseBeforeMaster && waiting.length === 1)
    return halt('paused', `the next step stops the last member, ${node}`);
  return { kind: 'keep-out', node };
}

export const RAFT_RULES: Rules = { comesFirst, continueNode, beginNext };
