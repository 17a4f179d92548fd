import { findSettledMaster } from '../../../../agents/lib/protocol/arbiter';
import { INFINITY, type Observed } from '../../../../schemas/observed';
import type { UpdateRecord } from '../../../../schemas/update-record';
import { findMember, isVipElsewhere, listKeptOut } from '../../../core/decide/members';
import { refuse, type Refused } from '../../../core/decide/progress';
import {
  amendEntry,
  findCurrent,
  listDone,
  listPresent,
  listWaiting,
} from '../../../core/update/decide/entries';
import { findMove } from '../../../core/update/decide/installed';
import { listSuccessors } from './hand-over';
import { chooseNext, lastBackup } from './next-step';
import { describeState } from './node-step';
import { planOnRaft } from './raft-plan';
import { wouldConvert } from './schema-gate';
import type { Plan, PlannedStep } from './step';

export function checkResource(cluster: Observed): Refused | undefined {
  const { agent, parent, quorum, managed, members } = cluster;
  if (agent === 'stock')
    return refuse('stock-agent', `${parent.id} runs the stock agent, which loses writes in an update`);
  const out = cluster.backend === 'raft' ? listKeptOut(cluster)[0]?.node : undefined;
  const hint = out === undefined ? '' : `; start the member on ${out}, which baton update --abort does too`;
  if (!quorum) return refuse('no-quorum', `the cluster has no quorum${hint}`);
  if (!managed || members.some(({ maintenance }) => maintenance))
    return refuse('unmanaged', `Pacemaker does not manage ${parent.id} on every node`);
  return undefined;
}

function checkMembers(cluster: Observed, record: UpdateRecord, master: string): Refused | undefined {
  for (const member of listPresent(cluster, record)) {
    const { node, role, standby, sync } = member;
    const otherwise = `; --defer ${node} goes on without it`;
    if (role === 'offline') return refuse('offline', `${node} is offline${otherwise}`);
    if (standby) return refuse('standby', `${node} is in standby${otherwise}`);
    const ban = cluster.placements.find(
      (each) => each.node === node && each.on === 'member' && each.score === -INFINITY,
    );
    if (ban) return refuse('banned', `the constraint ${ban.id} keeps ${node} stopped${otherwise}`);
    if (node !== master && sync !== 'in-sync')
      return refuse('not-in-sync', `every member must be in sync, and ${describeState(cluster, member)}`);
  }
  if (isVipElsewhere(cluster, master)) return refuse('vip-astray', `the VIP is not on the master, ${master}`);
  return undefined;
}

function checkSchemaUpgrade(cluster: Observed, record: UpdateRecord): Refused | undefined {
  const members = listPresent(cluster, record);
  const targets = members.map((member) => findMove(member)?.to);
  if (new Set(targets).size <= 1) return undefined;
  const odd = members.filter((_, index) => targets[index] !== targets.find(Boolean)).map(({ node }) => node);
  const why = `other schemas are installed on ${odd.join(' and ')}: update every node first`;
  return refuse('schemas-differ', why);
}

/** The steps as they would go if the master moved only when handed over. It ends where they could not. */
function outline(
  cluster: Observed,
  start: UpdateRecord,
  first: string | undefined,
): [PlannedStep[], Refused?] {
  const steps: PlannedStep[] = [];
  let [record, master, moved] = [start, first, false];
  const finish = (node: string): void => {
    steps.push({ kind: 'node', node });
    record = amendEntry(record, node, { state: 'done' });
  };
  const handOver = (from: string): Refused | undefined => {
    const successors = listSuccessors(cluster, record, from);
    if (!Array.isArray(successors)) return refuse(successors.code, successors.why);
    const [to = ''] = successors;
    const movesSchema = !moved && listDone(record).includes(to);
    steps.push({ kind: 'hand-over', from, to, movesSchema });
    [master, moved] = [to, moved || movesSchema];
    return undefined;
  };

  const current = findCurrent(cluster, record);
  if (current) finish(current.node);
  const serving = findMember(cluster, master);
  if (serving && listDone(start).includes(serving.node) && wouldConvert(start, serving)) {
    const refusal = handOver(serving.node);
    if (refusal && listWaiting(cluster, start).length === 0) return [steps, refusal];
  }
  for (let left = listWaiting(cluster, start); ;) {
    const node = chooseNext(record, left, master ?? '');
    if (node === undefined) return [steps];
    const refusal = node === master ? handOver(node) : undefined;
    if (refusal) return [steps, refusal];
    finish(node);
    left = left.filter((each) => each !== node);
  }
}

export function planUpdate(cluster: Observed, record: UpdateRecord): Plan | Refused {
  const unusable = checkResource(cluster);
  if (unusable) return unusable;
  const unready = record.kind === 'schema-upgrade' ? checkSchemaUpgrade(cluster, record) : undefined;
  if (cluster.backend === 'raft') {
    const plan = planOnRaft(cluster, record);
    // A conversion that was cut short is seen in parts, by members that are still applying it.
    return plan.kind === 'plan' && record.converting === undefined ? (unready ?? plan) : plan;
  }
  const master = findSettledMaster(cluster)?.node;
  const [steps, dead] = outline(cluster, record, master);
  // Finishing what is begun gives the cluster a member, or a master, back. The planner judges what follows.
  if (findCurrent(cluster, record) ?? cluster.claims.some(({ kind }) => kind === 'update'))
    return { kind: 'plan', steps };

  if (master === undefined) return refuse('no-master', 'there is no master');
  const refusal = checkMembers(cluster, record, master) ?? unready ?? dead;
  if (refusal) return refusal;
  const taken = steps.find((step) => step.kind === 'node');
  const backups = cluster.members.filter(({ sync }) => sync === 'in-sync');
  if (!taken || backups.length > 1 || record.settings.allowNoBackup) return { kind: 'plan', steps };
  const { code, why } = lastBackup(taken.node);
  return refuse(code, why);
}
