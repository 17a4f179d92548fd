import type { ClaimRequest } from '../../../schemas/claims';
import type { SwitchoverReport } from '../../../schemas/switchover';
import { advanceClaims } from '../../backends/pacemaker/claims';
import { observe } from '../../backends/pacemaker/observe';
import { probeWrites } from '../../backends/pacemaker/probe-writes';
import { DONE, wait } from '../../core/decide/progress';
import { Halted } from '../../core/exit';
import { type Limits, runOperation } from '../../core/operation';
import { judgeMove, type MoveProgress } from './decide/plan';

export type Result = Pick<SwitchoverReport, 'outcome' | 'code' | 'why'>;

async function advanceAndJudge(resource: string, wanted: ClaimRequest): Promise<MoveProgress> {
  const seen = await observe(resource);
  await advanceClaims(seen);
  const progress = judgeMove(seen.cluster, wanted);
  if (progress.kind !== 'arrived') return progress;
  const why = await probeWrites(seen);
  // A demote that was on its way when the claim changed shows only in a later look.
  return why === undefined
    ? judgeMove((await observe(resource)).cluster, wanted)
    : { kind: 'waiting', code: 'timed-out', why };
}

/**
 * Applies the claims until the master that `wanted` asks for takes writes, or a hold must wait its turn. Otherwise it
 * halts, and the reason ends with the `aftermath` of its code.
 */
export async function followClaim(
  resource: string,
  wanted: ClaimRequest,
  limits: Limits,
  aftermath: (code: string) => string,
): Promise<Result> {
  const end = await runOperation({
    ...limits,
    observe: () => advanceAndJudge(resource, wanted),
    next: (progress) => (progress.kind === 'waiting' ? wait(progress.code, progress.why) : DONE),
  }).catch((error: unknown) => {
    throw error instanceof Halted ? new Halted(error.code, error.why + aftermath(error.code)) : error;
  });
  if (end.kind === 'arrived')
    return { outcome: 'done', code: 'serving', why: `${end.master} is the master, and takes writes` };
  const { kind, code, why } = end;
  if (kind !== 'overruled' || wanted.kind !== 'hold') throw new Halted(code, why + aftermath(code));
  return { outcome: 'waiting', code, why: `the claim ${wanted.name} waits its turn: ${why}` };
}
