import { setTimeout as sleep } from 'node:timers/promises';
import { Deadline } from '../../../agents/lib/system/deadline';
import type { HookResult } from '../../../schemas/hook';
import { findMaster, isKeptOut, type Observed } from '../../../schemas/observed';
import type { Backend } from '../../core/backend';
import { refuseRestoring } from '../../core/decide/members';
import { wait } from '../../core/decide/progress';
import { Refusal } from '../../core/exit';
import { awaitFreeLease, Lease } from '../../core/lease';
import { formatDuration } from '../../core/terminal/duration';
import { amendEntry, findEntry } from '../../core/update/decide/entries';
import { findUnfinished } from '../../core/update/decide/record';
import { Nodes } from '../../nodes/nodes';
import type { Login } from '../../nodes/ssh';
import { beginCommand } from './decide/advance';
import {
  type HookRequest,
  judgeAfter,
  judgeBefore,
  nextAfterStep,
  nextBeforeStep,
  skipAlike,
  type Turn,
} from './decide/turn';
import type { Journal } from './journal';
import { runUpdate } from './loop';
import { catchCtrlC, type Run } from './run';
import { checkSnapshotLocation, takeSnapshotFirst } from './snapshot-first';

const POLL_INTERVAL = 500;
/** The master lets a backup whose hook was fired with its own go first, which spares a hand-over. */
const MASTER_YIELDS = 2500;
const NEXT_REPORT = 30_000;

interface HookCall {
  backend: Backend;
  resource: string;
  request: HookRequest;
  journal: Journal;
  /** How long to wait for the turn, in milliseconds. */
  timeout: number;
  dryRun?: boolean;
  /** How to reach the nodes that keep the snapshot. Absent if none is to be taken. */
  snapshot?: Login;
}

export type HookOutcome = Pick<HookResult, 'outcome' | 'changed' | 'code' | 'why'>;

type Judge = (cluster: Observed, request: HookRequest) => Turn;
type Rest = Turn & { kind: 'rest' };

async function tryTurn(
  cluster: Observed,
  { backend, resource, request }: HookCall,
  judge: Judge,
): Promise<Lease | undefined> {
  try {
    return await Lease.take(backend, resource, await awaitFreeLease(backend, cluster), (latest) => {
      const turn = refuseRestoring(latest) ?? judge(latest, request);
      if (turn.kind === 'take') return turn.record;
      throw new Refusal({ code: 'changed', why: 'another hook was first' });
    });
  } catch (error) {
    if (error instanceof Refusal && ['changed', 'update-running', 'cib-busy'].includes(error.reason.code))
      return undefined;
    throw error;
  }
}

/** Gives the lease, or why there is nothing to do. `first` is the cluster as it then was. */
async function awaitTurn(
  call: HookCall,
  judge: Judge,
): Promise<{ lease?: Lease; rest?: Rest; first: Observed }> {
  const { backend, resource, request, journal, timeout, dryRun } = call;
  const end = Deadline.after(timeout);
  // A queue may be long, but a cluster that does not settle is given no longer than a resync.
  let settling = Deadline.after(request.settings.syncTimeout);
  let yielding = Deadline.after(MASTER_YIELDS);
  let report = Deadline.after(0);
  for (;;) {
    const { cluster: first } = await backend.observe(resource);
    let turn = refuseRestoring(first) ?? judge(first, request);
    if (turn.kind === 'refuse') throw new Refusal(turn);
    if (turn.kind === 'rest') return { rest: turn, first };
    if (dryRun) return { first };
    if (turn.kind === 'take') {
      const others = turn.record.nodes.some(
        ({ node, state, deferred }) => node !== request.node && state === 'waiting' && !deferred,
      );
      const yields =
        judge === judgeBefore && findMaster(first)?.node === request.node && others && !yielding.passed;
      const lease = yields ? undefined : await tryTurn(first, call, judge);
      if (lease) return { lease, first };
      turn = wait('not-its-turn', 'another hook is first');
    } else {
      yielding = Deadline.after(MASTER_YIELDS);
      if (report.passed) {
        journal.tell('wait', `waiting: ${turn.why}`, { code: turn.code });
        report = Deadline.after(NEXT_REPORT);
      }
      if (end.passed || settling.passed)
        throw new Refusal({
          code: turn.code,
          why: `timed out after ${formatDuration(journal.elapsed)}: ${turn.why}`,
        });
    }
    if (turn.code === 'not-its-turn' || turn.code === 'update-running')
      settling = Deadline.after(request.settings.syncTimeout);
    await sleep(POLL_INTERVAL);
  }
}

function beginRun({ backend, request: { settings, by }, journal }: HookCall, lease: Lease): Run {
  const nodes = new Nodes(settings);
  return { backend, nodes, lease, settings, by, journal, interruption: catchCtrlC(journal) };
}

/** Under the lease, so that hooks which are fired together take one snapshot between them. */
async function snapshotIfFirst(run: Run, login: Login, first: Observed): Promise<void> {
  const { backend, lease, journal, interruption } = run;
  try {
    const seen = await backend.observe(lease.resource);
    if (lease.read(seen.cluster).nodes.some(({ touched }) => touched)) return;
    await takeSnapshotFirst(lease.resource, { ...login, journal, signal: interruption.soon });
  } catch (error) {
    await lease.giveBack(first.update?.record);
    throw error;
  }
}

export async function beforeUpdate(call: HookCall): Promise<HookOutcome> {
  const { backend, resource, request, journal } = call;
  const { node, hold } = request;
  const { lease, rest, first } = await awaitTurn(call, judgeBefore);
  if (rest)
    return {
      outcome: rest.code === 'ready' ? 'ready' : 'already-updated',
      changed: false,
      code: rest.code,
      why: rest.why,
    };
  const changed = !isKeptOut(first, node);
  if (!lease) {
    if (call.snapshot && !findUnfinished(first))
      await checkSnapshotLocation(resource, { ...call.snapshot, journal });
    const handOver = findMaster(first)?.node === node ? 'the master would be handed over, and ' : '';
    return { outcome: 'ready', changed, code: 'dry-run', why: `${handOver}${node} would be kept out` };
  }
  const run = beginRun(call, lease);
  if (call.snapshot) await snapshotIfFirst(run, call.snapshot, first);
  const deed = { resource, what: 'baton hook before-update', why: `to update ${node}` };
  await backend.store.recordOutcome(deed, async () => {
    await runUpdate(run, {
      next: (cluster, record, resting) => nextBeforeStep(cluster, record, node, resting),
      end: ({ now }, record) => amendEntry(beginCommand(record, node), node, { turnEnds: now + hold }),
    });
    return 'kept out';
  });
  return { outcome: 'ready', changed, code: 'ready', why: `${node} is kept out, and may be updated` };
}

export async function afterUpdate(call: HookCall): Promise<HookOutcome> {
  const { backend, resource, request } = call;
  const { node } = request;
  const { lease, rest, first } = await awaitTurn(call, judgeAfter);
  if (rest) return { outcome: 'nothing-to-do', changed: false, code: rest.code, why: rest.why };
  const taken =
    isKeptOut(first, node) || (first.update && findEntry(first.update.record, node)?.touched) === true;
  const result = taken
    ? ({ outcome: 'updated', changed: true, code: 'updated', why: `${node} is in sync` } as const)
    : ({
        outcome: 'nothing-to-do',
        changed: false,
        code: 'skipped',
        why: `${node} needs no update`,
      } as const);
  if (!lease) return { ...result, code: 'dry-run', why: taken ? `${node} would be let back` : result.why };
  const run = beginRun(call, lease);
  const deed = { resource, what: 'baton hook after-update', why: `to finish ${node}` };
  await backend.store.recordOutcome(deed, async () => {
    await runUpdate(run, {
      next: (cluster, record, resting) => nextAfterStep(cluster, record, node, resting),
      end: skipAlike,
    });
    return result.why;
  });
  return result;
}
