import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../agents/lib/system/errors';
import type { Observed } from '../../../schemas/observed';
import type { UpdateRecord } from '../../../schemas/update-record';
import { steer } from '../../backends/pacemaker/claims';
import { observe } from '../../backends/pacemaker/observe';
import { perform } from './actions';
import { consenting } from '../../backends/pacemaker/changes';
import { nextStep, nextStepToRest } from './decide/next-step';
import { endRecord, findRedo } from '../../core/update/decide/record';
import { type Step, wait, type Wait } from '../../core/update/decide/step';
import { Patience } from './patience';
import { haltSafely } from './halt';
import { Halted, type Run } from './run';

const POLL_INTERVAL = 300;

/** The part of an update that one process is to do. */
export interface Planner {
  /** `resting` once the operator has asked for a safe point. */
  next: (cluster: Observed, record: UpdateRecord, resting: boolean) => Step;
  /** The record to leave, after `next` has said done. */
  end: (cluster: Observed, record: UpdateRecord) => UpdateRecord;
}

const wholeUpdate: Planner = {
  next: (cluster, record, resting) => (resting ? nextStepToRest : nextStep)(cluster, record),
  end: (_, record) => record,
};

/** Gives what it is waiting for, or nothing after a step forward. */
async function takeStep(run: Run, planner: Planner): Promise<Wait | 'done' | undefined> {
  const { lease, interruption } = run;
  if (interruption.now.aborted) throw new Halted('interrupted', 'interrupted');
  // The command may restart Pacemaker on this very node.
  const seen = await observe(lease.resource).catch((error: unknown) => wait('no-cluster', messageOf(error)));
  if ('kind' in seen) return seen;
  const step = planner.next(seen.cluster, lease.read(seen.cluster), interruption.soon.aborted);
  if (step.kind === 'done') return 'done';
  if (step.kind === 'halt') throw new Halted(step.code, step.why);
  if (step.kind === 'wait') {
    if (seen.cluster.claims.length > 0) await steer(seen);
    return step;
  }
  // A cleanup reaches the CIB later, and is repeated until it has: that is no progress.
  const progressed = (await perform(run, seen, step)) && step.kind !== 'clear-failures';
  return progressed ? undefined : wait('cib-busy', `the CIB has not taken ${step.kind} yet`);
}

/**
 * Observes, takes one step, and observes again, until `planner` says done; then releases the lease.
 * Otherwise it retreats, and throws what is left.
 */
export async function runUpdate(run: Run, planner: Planner = wholeUpdate): Promise<void> {
  let patience = new Patience(run);
  try {
    for (let outcome; (outcome = await takeStep(run, planner)) !== 'done';) {
      if (outcome) {
        patience.endure(outcome);
        await sleep(POLL_INTERVAL);
      } else patience = new Patience(run);
    }
    await run.lease.release((latest, seen) => {
      const record = endRecord(planner.end(seen.cluster, latest), seen.cluster.now);
      const spent = record.finished !== undefined && record.consented !== undefined;
      return { record, changes: spent ? consenting(seen, findRedo(record)) : [] };
    }, run.settings.syncTimeout);
  } catch (error) {
    throw await haltSafely(run, error);
  }
}
