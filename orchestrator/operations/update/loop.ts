import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../../agents/lib/system/errors';
import type { Observed } from '../../../schemas/observed';
import type { UpdateRecord } from '../../../schemas/update-record';
import type { View } from '../../core/backend';
import { type Wait, wait } from '../../core/decide/progress';
import { Halted } from '../../core/exit';
import { haltIfAborted, runOperation } from '../../core/operation';
import { endRecord } from '../../core/update/decide/record';
import { perform } from './actions';
import { attendChassis } from './chassis/attend';
import { findRedo } from './decide/next-record';
import { nextStep, nextStepToStop } from './decide/next-step';
import { type Action, isServerAction, type Step } from './decide/step';
import { haltSafely } from './halt';
import { actOnServers } from './raft-actions';
import type { Run } from './run';

/** While a hand-over promotes no one, clients are not served. Two monitor intervals let any score settle. */
const NO_PROMOTION_LIMIT = 30_000;
/** A server that crashes as it starts, or is started again whenever it stops, would be fought with for ever. */
const MOST_REPEATS = 3;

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

async function takeSteps(run: Run, planner: Planner): Promise<void> {
  const { backend, lease, settings, journal, interruption } = run;
  let repeats: Action[] = [];
  const chassis = attendChassis(run);
  const last = await runOperation<View | Wait, Action>({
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
      if (!('cluster' in seen)) return seen;
      if (await chassis.before(seen, action)) return undefined;
      if (isServerAction(action)) {
        const awaited = await actOnServers(run, seen, action);
        repeats = awaited ? repeats : [...repeats.filter((each) => isDeepStrictEqual(each, action)), action];
        if (repeats.length <= MOST_REPEATS) return awaited;
        const code = action.kind === 'start-member' ? 'member-failed' : 'no-effect';
        const where = 'node' in action ? action.node : action.nodes.join(', ');
        throw new Halted(code, `${action.kind} on ${where} has been undone ${MOST_REPEATS} times`);
      }
      repeats = [];
      // A cleanup shows only later, and is repeated until it has: that is no progress.
      if ((await perform(run, seen, action)) && action.kind !== 'clear-failures') return undefined;
      return seen.cluster.backend === 'raft'
        ? wait('store-busy', `the Northbound has not taken ${action.kind} yet`)
        : wait('cib-busy', `the CIB has not taken ${action.kind} yet`);
    },
    async whileWaiting(seen) {
      if ('cluster' in seen) await backend.continueHandOver(seen);
    },
    timeout: settings.syncTimeout,
    limits: { 'no-promotion': NO_PROMOTION_LIMIT },
    report: ({ code, why }) => journal.tell('wait', `waiting: ${why}`, { code }),
  });
  if ('cluster' in last) await chassis.finish(last, planner.end(last.cluster, lease.read(last.cluster)));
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
