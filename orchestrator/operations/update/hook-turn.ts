import { Deadline } from '../../../agents/lib/system/deadline';
import type { Problem } from '../../../schemas/member-report';
import { findMaster, type Observed } from '../../../schemas/observed';
import type { Backend } from '../../core/backend';
import { refuseRestoring } from '../../core/decide/members';
import { Refusal, unlessRefused } from '../../core/exit';
import { awaitFreeLease, Lease } from '../../core/lease';
import { formatDuration } from '../../core/terminal/duration';
import { countLeads } from '../../core/update/decide/raft';
import { type HookRequest, judgeBefore, type Turn } from './decide/turn';
import type { Journal } from './journal';

const POLL_INTERVAL = 500;
/** The master, or a leader, lets a member whose hook was fired with its own go first, which spares a hand-over. */
const MASTER_YIELDS = 2500;
const NEXT_REPORT = 30_000;

export interface TurnCall {
  backend: Backend;
  resource: string;
  request: HookRequest;
  journal: Journal;
  /** How long to wait for the turn, in milliseconds. */
  timeout: number;
  dryRun?: boolean;
}

type Judge = (cluster: Observed, request: HookRequest) => Turn;

/** The lease, or why there is nothing to do; in a dry run, neither. `first` is the cluster as it then was. */
interface Awaited {
  lease?: Lease;
  idle?: Problem;
  first: Observed;
}

async function tryTurn(cluster: Observed, call: TurnCall, judge: Judge): Promise<Lease | undefined> {
  const { backend, resource, request } = call;
  try {
    return await Lease.take(backend, resource, await awaitFreeLease(backend, cluster), (latest) => {
      const turn = refuseRestoring(latest) ?? judge(latest, request);
      if (turn.kind === 'take') return turn.record;
      throw new Refusal({ code: 'changed', why: 'another hook was first' });
    });
  } catch (error) {
    if (
      error instanceof Refusal &&
      ['changed', 'update-running', 'cib-busy', 'store-busy'].includes(error.reason.code)
    )
      return undefined;
    throw error;
  }
}

export async function awaitTurn(call: TurnCall, judge: Judge): Promise<Awaited> {
  const { backend, resource, request, journal, timeout, dryRun } = call;
  const end = Deadline.after(timeout);
  // A queue may be long, but a cluster that does not settle is given no longer than a resync.
  let settling = Deadline.after(request.settings.syncTimeout);
  let yielding = Deadline.after(MASTER_YIELDS);
  let report = Deadline.after(0);

  async function tryOnce(): Promise<Awaited | undefined> {
    const { cluster: first } = await backend.observe(resource);
    const turn = unlessRefused(refuseRestoring(first) ?? judge(first, request));
    if (turn.kind === 'rest') return { idle: turn, first };
    if (dryRun) return { first };
    if (turn.kind === 'take') {
      const others = turn.record.nodes.some(
        ({ node, state, deferred }) => node !== request.node && state === 'waiting' && !deferred,
      );
      const leads = findMaster(first)?.node === request.node || countLeads(first, request.node) > 0;
      const yields = judge === judgeBefore && leads && others && !yielding.passed;
      const lease = yields ? undefined : await tryTurn(first, call, judge);
      if (lease) return { lease, first };
    } else {
      const { code, why } = turn;
      yielding = Deadline.after(MASTER_YIELDS);
      if (report.passed) {
        journal.tell('wait', `waiting: ${why}`, { code });
        report = Deadline.after(NEXT_REPORT);
      }
      if (end.passed || settling.passed)
        throw new Refusal({ code, why: `timed out after ${formatDuration(journal.elapsed)}: ${why}` });
      if (code !== 'not-its-turn' && code !== 'update-running') return undefined;
    }
    settling = Deadline.after(request.settings.syncTimeout);
    return undefined;
  }
  return (await Deadline.after(Infinity).poll(tryOnce, POLL_INTERVAL)) as Awaited;
}
