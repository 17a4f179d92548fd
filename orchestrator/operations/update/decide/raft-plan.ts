import type { Observed } from '../../../../schemas/observed';
import type { UpdateRecord } from '../../../../schemas/update-record';
import { refuse, type Refused } from '../../../core/decide/progress';
import { findCurrent, listLeft, listPresent } from '../../../core/update/decide/entries';
import { describeRaftState, writesDiffs } from '../../../core/update/decide/raft';
import { runsCommand } from '../../../core/update/decide/record';
import type { Plan, PlannedStep } from './step';
import { findConversion } from './raft-conversion';
import { checkMajority } from './raft-majority';
import { orderWaiting } from './raft-steps';

function checkMembers(cluster: Observed, record: UpdateRecord): Refused | undefined {
  const lagging = listPresent(cluster, record).find(({ sync }) => sync !== 'in-sync');
  if (!lagging) return undefined;
  const why = `every member must be in sync, and ${describeRaftState(lagging)}; --defer ${lagging.node} goes on without it`;
  return refuse(lagging.role === 'offline' ? 'offline' : 'not-in-sync', why);
}

/** Only the update that crossed to 2.15 keeps the older format, and only until it is finished. */
function checkFormat({ update }: Observed, { kind }: UpdateRecord): Refused | undefined {
  const crossed = update?.record.nodes.find(
    ({ before, after }) =>
      writesDiffs(before?.versions.ovs) === false && writesDiffs(after?.versions.ovs) === true,
  );
  if (kind !== 'rollback' || !crossed || update?.record.finished === undefined) return undefined;
  const why = `OVS ${crossed.before?.versions.ovs ?? ''} cannot read what the cluster has written since the update: stop every member, put the old software back, and restore a snapshot`;
  return refuse('format-crossed', why);
}

export function planOnRaft(cluster: Observed, record: UpdateRecord): Plan | Refused {
  const current = findCurrent(cluster, record)?.node;
  const nodes = [...(current === undefined ? [] : [current]), ...orderWaiting(cluster, record)];
  const converts =
    nodes.length === listLeft(record).length &&
    (nodes.length > 0 ? runsCommand(record.kind) : findConversion(cluster, record) !== undefined);
  const steps: PlannedStep[] = nodes.map((node) => ({ kind: 'node', node }));
  const plan: Plan = { kind: 'plan', steps: converts ? [...steps, { kind: 'convert' }] : steps };
  // Finishing what is begun gives the cluster a member, or its timer, back. The planner judges what follows.
  if (current !== undefined || record.timers) return plan;

  const short = nodes.map((node) => checkMajority(cluster, node)).find(Boolean);
  return (
    checkMembers(cluster, record) ??
    (short && refuse(short.code, short.why)) ??
    checkFormat(cluster, record) ??
    plan
  );
}
