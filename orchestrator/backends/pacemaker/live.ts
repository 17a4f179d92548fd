import type { Change } from '../../../agents/lib/cib/changes';
import type { CommitOptions } from '../../core/backend';
import { halt, type Progress, wait } from '../../core/decide/progress';
import { Refusal } from '../../core/exit';
import { runOperation } from '../../core/operation';
import { findGateway, runTool } from '../../nodes/tools';
import { patchCib, untilPatched } from './cib';
import { type Observation, observe } from './observe';

export function requireLiveCluster(what: string): void {
  if (!process.env.CIB_file) return;
  throw new Refusal({ code: 'saved-cib', why: `${what} needs a live cluster, and CIB_file is set` });
}

/** The CIB takes writes without quorum, and its own have-quorum lags behind Corosync. */
export async function requireQuorum(): Promise<void> {
  if ((await runTool('crm_node', ['--quorum'])).trim() === '1') return;
  throw new Refusal({ code: 'no-quorum', why: `${findGateway() ?? 'this node'} has no quorum` });
}

/** False, with nothing changed, if the CIB is no longer as it was `seen`. */
export async function commitCib(
  { cib }: Observation,
  changes: Change[],
  options?: CommitOptions,
): Promise<boolean> {
  if (changes.length === 0) return true;
  if (!process.env.CIB_file && !options?.evenWithoutQuorum) await requireQuorum();
  return patchCib(cib, changes);
}

/** `decide` may refuse, and is asked again whenever the CIB has changed meanwhile. */
export function changeCib(
  resource: string,
  decide: (seen: Observation) => Change[],
  options?: CommitOptions,
): Promise<void> {
  return untilPatched(async () => {
    const seen = await observe(resource);
    return commitCib(seen, decide(seen), options);
  });
}

/** Observes until `judge` says done. Throws if it says failed, or on the timeout or the signal. */
export async function watch(
  { resource, timeout, signal }: { resource: string; timeout: number; signal: AbortSignal },
  judge: (seen: Observation) => Progress,
): Promise<void> {
  await runOperation({
    observe: () => observe(resource),
    next(seen) {
      const progress = judge(seen);
      if (progress.kind === 'done') return progress;
      return progress.kind === 'failed' ? halt('failed', progress.why) : wait('timed-out', progress.why);
    },
    timeout,
    signal,
  });
}
