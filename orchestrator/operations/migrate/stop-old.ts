import { isDeepStrictEqual } from 'node:util';
import { settleAll } from '../../../agents/lib/system/settle';
import { raiseFloor } from '../../../agents/lib/protocol/floor';
import { locationsKey } from '../../../schemas/location';
import type { Migration } from '../../../schemas/migration';
import { floorKey } from '../../../schemas/names';
import { pacemaker } from '../../backends/pacemaker/backend';
import { readCib } from '../../backends/pacemaker/cib';
import { type Observation, observe } from '../../backends/pacemaker/observe';
import { requireReadableFloor } from '../../backends/pacemaker/records';
import { DONE } from '../../core/decide/progress';
import { Halted } from '../../core/exit';
import { haltIfAborted, runOperation } from '../../core/operation';
import { banning, enteringPacemaker, isBanned, leavingPacemaker } from './configuration';
import { copyToPacemaker, copyToRaft, startHistory } from './copy';
import { nextStopStep, type Seal } from './decide/next-step';
import { stopRaft } from './node-steps';
import { amend, listChanges, requireTurn, type Run } from './run';

// The first half: the old side stops, and every member gets a copy of its data in the new side's format.

function judgeStop(
  run: Run,
  { cib, cluster }: Observation,
): { record: Migration; step: ReturnType<typeof nextStopStep> } {
  const record = requireTurn(cib, run);
  return { record, step: nextStopStep(record, cluster, isBanned(cib, record)) };
}

/** The floor is compared again in the very change that removes the clone, so no master has served since the copy. */
async function switchToRaft(run: Run, record: Migration, seal: Seal): Promise<void> {
  run.say(`Copying the databases from ${seal.source}.`);
  const copies = await copyToRaft(run, record, seal);
  haltIfAborted(run.interruption.soon);
  await pacemaker.store.change(record.resource, (view) => {
    const seen = view as Observation;
    const { record: now, step } = judgeStop(run, seen);
    if (step.kind !== 'copy' || !isDeepStrictEqual(step.positions, seal.positions))
      throw new Halted('disturbed', 'why' in step ? step.why : 'a member has started again');
    return listChanges(seen.cib, leavingPacemaker(seen.cib, { ...now, stage: 'switched', copies }));
  });
}

async function stopPacemaker(run: Run, record: Migration): Promise<void> {
  const last = await runOperation<Observation, { kind: 'ban' }>({
    observe: () => observe(record.resource),
    next(seen) {
      const { step } = judgeStop(run, seen);
      return step.kind === 'copy' ? DONE : step;
    },
    async perform({ cluster }) {
      await amend(run, (now, cib) => banning(cib, now, cluster.vip?.node));
      return undefined;
    },
    timeout: run.timeout,
    signal: run.interruption.soon,
    report: ({ why }) => run.say(`Still waiting: ${why}.`),
  });
  const { step } = judgeStop(run, last);
  if (step.kind === 'copy') await switchToRaft(run, record, step);
}

async function switchToPacemaker(run: Run, record: Migration): Promise<void> {
  const nodes = record.members.map(({ node }) => node);
  await settleAll(nodes.map((node) => stopRaft(run, node)));
  run.say('Copying the databases from the member that is furthest.');
  const start = startHistory(requireReadableFloor(await readCib(), record.resource)?.term ?? 0);
  const copies = await copyToPacemaker(run, record, start);
  haltIfAborted(run.interruption.soon);
  const positions = Object.fromEntries(run.spec.databases.map(({ key }) => [key, start]));
  await amend(run, (now) => ({
    record: { ...now, stage: 'switched', copies },
    records: {
      [floorKey(now.resource)]: raiseFloor(undefined, positions, nodes),
      ...(now.locations && { [locationsKey(now.resource)]: now.locations }),
    },
  }));
}

export function stopOldSide(run: Run, record: Migration): Promise<void> {
  run.say('Stopping every member. Writes pause from here.');
  return record.to === 'raft' ? stopPacemaker(run, record) : switchToPacemaker(run, record);
}

/** Gives false if it is too late: a change whose answer was lost may have been made. */
export async function turnBack(run: Run): Promise<boolean> {
  await amend(run, (record, cib) => {
    if (record.stage !== 'stopping') return { record };
    if (record.to === 'pacemaker') return { record: { ...record, stage: 'returning', to: 'raft' } };
    const placed = record.members.map(({ node }) => node);
    return {
      record: { ...record, stage: 'returning', to: 'pacemaker', placed },
      changes: enteringPacemaker(cib, record),
    };
  });
  return requireTurn(await readCib(), run).stage === 'returning';
}
