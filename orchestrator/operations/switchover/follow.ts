import type { ClaimRequest } from '../../../schemas/claims';
import { advanceClaims } from '../../backends/pacemaker/claims';
import { observe } from '../../backends/pacemaker/observe';
import { probeWrites } from '../../backends/pacemaker/probe-writes';
import { DONE, wait } from '../../core/decide/progress';
import { Halted } from '../../core/exit';
import { runOperation } from '../../core/operation';
import { judgeMove, type MoveProgress } from './decide/plan';

async function advanceAndJudge(resource: string, wish: ClaimRequest): Promise<MoveProgress> {
  const seen = await observe(resource);
  await advanceClaims(seen);
  const progress = judgeMove(seen.cluster, wish);
  if (progress.kind !== 'arrived') return progress;
  const why = await probeWrites(seen);
  // A demote that was on its way when the wish changed shows only in a later look.
  return why === undefined
    ? judgeMove((await observe(resource)).cluster, wish)
    : { kind: 'waiting', code: 'timed-out', why };
}

/** Applies the claims until the master that `wish` asks for takes writes, or it is clear that it will not. Never gives `waiting`. */
export function followClaim(
  resource: string,
  wish: ClaimRequest,
  { timeout, signal }: { timeout: number; signal: AbortSignal },
): Promise<MoveProgress> {
  return runOperation({
    observe: () => advanceAndJudge(resource, wish),
    next: (progress) => (progress.kind === 'waiting' ? wait(progress.code, progress.why) : DONE),
    timeout,
    signal,
  }).catch((error: unknown) => {
    if (!(error instanceof Halted)) throw error;
    return { kind: 'failed', code: error.code, why: error.message };
  });
}
