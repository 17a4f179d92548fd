import { type FailedAction, findMaster, INFINITY, type Observed } from '../../../../schemas/observed';
import type { Finding } from '../../../../schemas/status';
import { listKeptOut } from '../../../core/decide/members';
import {
  askWhy,
  cleanUp,
  deleteConstraints,
  enable,
  manage,
  regainQuorum,
  release,
} from '../../../core/decide/mends';
import { explainWait } from '../../../core/decide/wait';
import { findUnfinished } from '../../../core/update/decide/record';
import { findClaimProblems } from './claim-findings';
import { finding } from './finding';

function explainNoMaster(cluster: Observed): Finding {
  const { members, resource } = cluster;
  const masters = members.filter(({ role }) => role === 'master').map(({ node }) => node);
  if (masters.length > 1) {
    const mend = 'crm_mon -1 --exclude=all --include=nodes,failures,fencing';
    return finding('several-masters', `Pacemaker shows ${masters.join(' and ')} as promoted`, mend);
  }
  const { why, mend } = explainWait(cluster);
  return finding('no-master', `no member of ${resource} is the master: ${why}`, mend);
}

function explainSalvage({ floor }: Observed): Finding[] {
  if (!floor?.salvage) return [];
  const { node, by } = floor.salvage;
  const why = `${by} has accepted the loss of whatever this copy lacks, and the salvage is not finished`;
  return [finding('salvage-pending', why, null, node)];
}

function explainFailure(cluster: Observed, failure: FailedAction, timeout?: string): Finding {
  const { node, action, reason } = failure;
  // A failed stop blocks the resource until the node is fenced or the failure is cleaned up.
  const expiry =
    timeout === undefined || action === 'stop'
      ? ''
      : `; Pacemaker forgets this by itself, ${timeout} after the last failure (failure-timeout)`;
  return finding('failed-action', `${action} failed: ${reason}${expiry}`, cleanUp(cluster, node), node);
}

const explainKeepOut = (cluster: Observed, id: string, node: string): Finding =>
  findUnfinished(cluster)
    ? finding('kept-out', 'the update keeps it out, so it cannot be promoted', null, node)
    : finding('kept-out', `${id} keeps it out, and no update is under way`, 'baton update --abort', node);

function explainAstray(
  { mendFacts, parent }: Observed,
  vip: NonNullable<Observed['vip']>,
  master: string,
): Finding {
  const { blocking = [], colocated = false, failure } = mendFacts?.vip ?? {};
  const place = vip.node ? `on ${vip.node}` : 'not started';
  const why = `the VIP ${vip.address} is ${place}, and the master is on ${master}${failure ? `; ${failure}` : ''}`;
  const colocation = `pcs constraint colocation add ${vip.id} with ${mendFacts?.promoted ?? 'Promoted'} ${parent.id}`;
  const mends = [
    release(blocking),
    failure && `pcs resource cleanup ${vip.id}`,
    vip.node && !colocated && colocation,
  ];
  return finding('vip-astray', why, mends.filter(Boolean).join(' && ') || askWhy(vip.id));
}

export function findClusterProblems(
  cluster: Observed,
  failureTimeout?: string,
  adoption?: string,
): Finding[] {
  const { parent, vip } = cluster;
  const master = findMaster(cluster);
  const problems = master ? [] : [explainNoMaster(cluster)];
  if (!cluster.quorum)
    problems.push(finding('no-quorum', 'this partition has no quorum', regainQuorum(cluster)));
  if (cluster.disabled) problems.push(finding('disabled', `${parent.id} is disabled`, enable(cluster)));
  if (adoption !== undefined) problems.push(finding('adoption-unfinished', adoption, 'baton adopt'));
  else if (!cluster.managed && !cluster.members.some(({ maintenance }) => maintenance)) {
    const mend = manage(cluster);
    problems.push(
      finding('unmanaged', `Pacemaker does not manage ${parent.id}, so nothing fails over`, mend),
    );
  }
  if (master && vip && vip.node !== master.node) problems.push(explainAstray(cluster, vip, master.node));
  const failures = cluster.failures.map((failure) => explainFailure(cluster, failure, failureTimeout));
  const keepOuts = listKeptOut(cluster).map(({ id, node }) => explainKeepOut(cluster, id, node));
  return [...problems, ...explainSalvage(cluster), ...keepOuts, ...findClaimProblems(cluster), ...failures];
}

export function findClusterNotes({ agent, vip, placements, members }: Observed): Finding[] {
  const notes = placements
    .filter(
      (it) => it.on === 'master' && it.score === -INFINITY && members.some(({ node }) => node === it.node),
    )
    .map(({ id, node }) =>
      finding('master-banned', `${id} keeps the master off this node`, deleteConstraints(id), node),
    );
  if (!vip) notes.push(finding('no-vip', 'no resource of this cluster holds master_ip'));
  if (agent === 'stock') {
    const why = 'the stock agent reports neither sync nor schemas, so convergence is unknown';
    notes.push(finding('stock-agent', why, 'baton adopt --dry-run'));
  }
  return notes;
}
