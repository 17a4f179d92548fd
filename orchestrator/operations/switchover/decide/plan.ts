import { arbitrate, findSettledMaster, mayPass } from '../../../../agents/lib/protocol/arbiter';
import { admits, isSameClaim } from '../../../../agents/lib/protocol/claim-rank';
import { wouldConvert } from '../../../../agents/lib/protocol/successor';
import type { ClaimRequest } from '../../../../schemas/claims';
import { findMaster, type Observed } from '../../../../schemas/observed';
import { findOverruling, findVerdict, refuseFiling, withClaim } from '../../../core/decide/claims';
import { isVipElsewhere, refuseStockAgent } from '../../../core/decide/members';
import { refuse, type Refused } from '../../../core/decide/progress';

export interface Request {
  to?: string;
  from?: string;
  hold?: string;
}

export interface Plan {
  kind: 'file';
  wanted: ClaimRequest;
  /** Absent if no move is due, or its target is not known yet. */
  target?: string;
  overruled?: string;
  /** The master is where it is asked for, and there is no claim to file or to replace. */
  needless: boolean;
}

/** With no node named, a switchover is away from the master, and a hold keeps it where it is. */
function makeClaim(cluster: Observed, { to, from, hold }: Request): ClaimRequest | undefined {
  const name =
    hold === undefined
      ? ({ name: 'switchover', kind: 'switchover' } as const)
      : ({ name: hold, kind: 'hold' } as const);
  if (to !== undefined || from !== undefined) return { ...name, to, from };
  const master = findSettledMaster(cluster)?.node;
  if (master === undefined) return undefined;
  return hold === undefined ? { ...name, from: master } : { ...name, to: master };
}

/** A later claim must be able to replace one that is being carried out, when no one is in sync. */
const isHandingOver = (cluster: Observed): boolean =>
  cluster.constraints.some(({ kind }) => kind !== 'keep-out') ||
  cluster.members.some(({ pending }) => pending === 'promote' || pending === 'demote');

export function planSwitchover(cluster: Observed, request: Request): Plan | Refused {
  const stock = refuseStockAgent(cluster);
  if (stock) return stock;
  if (!cluster.quorum) return refuse('no-quorum', 'there is no quorum');
  const asked = makeClaim(cluster, request);
  if (!asked) return refuse('no-master', 'no master is serving; baton status says why');
  const refused = refuseFiling(cluster, asked);
  if (refused) return refused;
  const overruled = findOverruling(cluster, asked);
  if (overruled !== undefined && asked.kind !== 'hold') return refuse('overruled', overruled);

  const supposed = withClaim(cluster, { ...asked, convert: true });
  const verdict = findVerdict(supposed, asked.name);
  if (verdict?.state === 'waiting' && !(mayPass(verdict) && isHandingOver(cluster)))
    return refuse(verdict.code, verdict.why);
  const satisfied = verdict?.state === 'satisfied';
  const target = verdict?.state === 'moving' ? arbitrate(supposed).target : satisfied ? undefined : asked.to;
  const convert =
    cluster.members.some((member) => member.node === target && wouldConvert(member)) || undefined;
  const needless =
    satisfied && asked.kind !== 'hold' && !isHandingOver(cluster) && !findVerdict(cluster, asked.name);
  return { kind: 'file', wanted: { ...asked, convert }, target, overruled, needless };
}

export type MoveProgress =
  | { kind: 'arrived'; master: string }
  | { kind: 'waiting' | 'overruled' | 'failed'; code: string; why: string };

/** How far the cluster is from what `wanted` asks. Its claim may be gone: a plain switchover's ends with the move. */
export function judgeMove(cluster: Observed, wanted: ClaimRequest): MoveProgress {
  const { verdicts, target, remove } = arbitrate(cluster);
  const verdict = verdicts.find(({ claim }) => claim.name === wanted.name);
  const waiting = (why: string): MoveProgress => ({ kind: 'waiting', code: 'timed-out', why });
  const master = findMaster(cluster)?.node;
  if (master !== undefined && admits(wanted, master) && target === undefined && findSettledMaster(cluster)) {
    if (remove.length > 0) return waiting("the hand-over's constraints are still there");
    if (isVipElsewhere(cluster, master))
      return waiting(`${master} is the master, but the VIP has not started there`);
    return { kind: 'arrived', master };
  }
  if (!verdict) return { kind: 'failed', code: 'released', why: `the claim ${wanted.name} is gone` };
  const superseded = `a later wish of ${verdict.claim.by}'s has replaced this one`;
  if (!isSameClaim(verdict.claim, wanted)) return { kind: 'failed', code: 'superseded', why: superseded };
  const { state, code, why } = verdict;
  if (state === 'overruled') return { kind: 'overruled', code, why };
  return state === 'moving' || state === 'satisfied' || mayPass(verdict)
    ? waiting(why)
    : { kind: 'failed', code, why };
}
