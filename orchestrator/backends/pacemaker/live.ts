import { setTimeout as sleep } from 'node:timers/promises';
import { Deadline } from '../../../agents/lib/system/deadline';
import type { Progress } from '../../core/decide/progress';
import { Refusal } from '../../core/exit';
import { formatDuration } from '../../core/terminal/duration';
import { observe, type Observation } from './observe';
import { findGateway, runTool } from '../../nodes/tools';

const POLL_INTERVAL = 300;

export function requireLiveCluster(what: string): void {
  if (!process.env.CIB_file) return;
  throw new Refusal({ code: 'saved-cib', why: `${what} needs a live cluster, and CIB_file is set` });
}

/** The CIB takes writes without quorum, and its own have-quorum lags behind Corosync. */
export async function requireQuorum(): Promise<void> {
  if ((await runTool('crm_node', ['--quorum'])).trim() === '1') return;
  throw new Refusal({ code: 'no-quorum', why: `${findGateway() ?? 'this node'} has no quorum` });
}

/** Observes until `judge` says done. Throws if it says failed, or on the timeout or the signal. */
export async function watch(
  { resource, timeout, signal }: { resource: string; timeout: number; signal: AbortSignal },
  judge: (seen: Observation) => Progress,
): Promise<void> {
  const deadline = Deadline.after(timeout);
  for (;;) {
    const progress = judge(await observe(resource));
    if (progress.kind === 'done') return;
    if (progress.kind === 'failed') throw new Error(progress.why);
    if (signal.aborted) throw new Error('interrupted');
    if (deadline.passed) throw new Error(`timed out after ${formatDuration(timeout)}: ${progress.why}`);
    await sleep(POLL_INTERVAL);
  }
}
