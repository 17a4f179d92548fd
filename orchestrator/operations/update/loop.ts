import { messageOf } from '../../../agents/lib/system/errors';
import type { Observed } from '../../../schemas/observed';
import type { UpdateRecord } from '../../../schemas/update-record';
import type { View } from '../../core/backend';
import { type Wait, wait } from '../../core/decide/progress';
import { haltIfAborted, runOperation } from '../../core/operation';
import { endRecord } from '../../core/update/decide/record';
import { perform } from './actions';
import { findRedo } from './decide/next-record';
import { nextStep, nextStepToStop } from './decide/next-step';
import type { Action, Step } from './decide/step';
import { haltSafely } from './halt';
import type { Run } from './run';

/** While a hand-over promotes no one, clients are not served. Two monitor intervals let any score settle. */
const NO_PROMOTION_LIMIT = 30_000;

/** The part of an update that one process is to do. */
export interface Planner {
  /** `stopping` once the operator has asked for a safe point. */
  next: (cluster: Observed, record: UpdateRecord, stopping: boolean) => Step;
  /** The record to leave, after `next` has said done. */
  end: (cluster: Observed, record: UpdateRecord) => UpdateRecord;
}

const wholeUpdate: Planner = {
  next: (cluster, record, stopping) => (stopping ? nextStepToStop : nextStep)(cluster, record),
  end: (_, record) => record,
};

function takeSteps(run: Run, planner: Planner): Promise<unknown> {
  const { backend, lease, settings, journal, interruption } = run;
  return runOperation<View | Wait, Action>({
    observe() {
      haltIfAborted(interruption.now);
      // The command may restart the cluster's software on this very node.
      return backend.observe(lease.resource).catch((error: unknown) => wait('no-cluster', messageOf(error)));
    },
    next: (seen) =>
      'cluster' in seen
        ? planner.next(seen.cluster, lease.read(seen.cluster), interruption.soon.aborted)
        : seen,
    async perform(seen, action) {
      // A cleanup shows only later, and is repeated until it has: that is no progress.
      const progressed =
        'cluster' in seen && (await perform(run, seen, action)) && action.kind !== 'clear-failures';
      return progressed ? undefined : wait('cib-busy', `the CIB has not taken ${action.kind} yet`);
    },
    async whileWaiting(seen) {
      if ('cluster' in seen) await backend.continueHandOver(seen);
    },
    timeout: settings.syncTimeout,
    limits: { 'no-promotion': NO_PROMOTION_LIMIT },
    report: ({ code, why }) => journal.tell('wait', `waiting: ${why}`, { code }),
  });
}

/** Runs until `planner` says done, and releases the lease. Otherwise it halts safely, and throws what is left. */
export async function runUpdate(run: Run, planner: Planner = wholeUpdate): Promise<void> {
  try {
    await takeSteps(run, planner);
    await run.lease.release((latest, seen) => {
      const record = endRecord(planner.end(seen.cluster, latest), seen.cluster.now);
      const spent = record.finished !== undefined && record.consented !== undefined;
      return { record, changes: spent ? run.backend.allowConversion(seen, findRedo(record)) : [] };
    }, run.settings.syncTimeout);
  } catch (error) {
    throw await haltSafely(run, error);
  }
}
