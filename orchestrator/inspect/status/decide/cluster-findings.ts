import {
  type FailedAction,
  findMaster,
  INFINITY,
  type Observed,
  type OwnConstraint,
} from '../../../../schemas/observed';
import type { Finding } from '../../../../schemas/status';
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

const about = (code: string, why: string, mend: string | null = null): Finding => ({
  code,
  node: null,
  why,
  mend,
});

function explainNoMaster(cluster: Observed): Finding {
  const { members, resource } = cluster;
  const masters = members.filter(({ role }) => role === 'master').map(({ node }) => node);
  if (masters.length > 1) {
    const mend = 'crm_mon -1 --exclude=all --include=nodes,failures,fencing';
    return about('several-masters', `Pacemaker shows ${masters.join(' and ')} as promoted`, mend);
  }
  const { why, mend } = explainWait(cluster);
  return about('no-master', `no member of ${resource} is the master: ${why}`, mend);
}

function explainSalvage({ floor }: Observed): Finding[] {
  if (!floor?.salvage) return [];
  const { node, by } = floor.salvage;
  const why = `${by} has accepted the loss of whatever this copy lacks, and the salvage is not finished`;
  return [{ code: 'salvage-pending', node, why, mend: null }];
}

function explainFailure(
  cluster: Observed,
  { node, action, reason }: FailedAction,
  timeout?: string,
): Finding {
  // A failed stop blocks the resource until the node is fenced or the failure is cleaned up.
  const expiry =
    timeout === undefined || action === 'stop'
      ? ''
      : `; Pacemaker forgets this by itself, ${timeout} after the last failure (failure-timeout)`;
  return {
    code: 'failed-action',
    node,
    why: `${action} failed: ${reason}${expiry}`,
    mend: cleanUp(cluster, node),
  };
}

function explainKeepOut(cluster: Observed, { id, node }: OwnConstraint): Finding {
  const owned = findUnfinished(cluster) !== undefined;
  const why = owned
    ? 'the update keeps it out, so it cannot be promoted'
    : `${id} keeps it out, and no update is under way`;
  return { code: 'kept-out', node, why, mend: owned ? null : 'baton update --abort' };
}

function explainAstray(
  { levers, mendFacts, parent }: Observed,
  vip: NonNullable<Observed['vip']>,
  master: string,
): Finding {
  const { colocated = false, failure } = (mendFacts ?? levers)?.vip ?? {};
  const blocking = mendFacts?.vip?.blocking ?? levers?.vip?.brakes ?? [];
  const place = vip.node ? `on ${vip.node}` : 'not started';
  const why = `the VIP ${vip.address} is ${place}, and the master is on ${master}${failure ? `; ${failure}` : ''}`;
  const colocation = `pcs constraint colocation add ${vip.id} with ${(mendFacts ?? levers)?.promoted ?? 'Promoted'} ${parent.id}`;
  const mends = [
    release(blocking),
    failure && `pcs resource cleanup ${vip.id}`,
    vip.node && !colocated && colocation,
  ];
  return about('vip-astray', why, mends.filter(Boolean).join(' && ') || askWhy(vip.id));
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
    problems.push(about('no-quorum', 'this partition has no quorum', regainQuorum(cluster)));
  if (cluster.disabled) problems.push(about('disabled', `${parent.id} is disabled`, enable(cluster)));
  if (adoption !== undefined) problems.push(about('adoption-unfinished', adoption, 'baton adopt'));
  else if (!cluster.managed && !cluster.members.some(({ maintenance }) => maintenance)) {
    const mend = manage(cluster);
    problems.push(about('unmanaged', `Pacemaker does not manage ${parent.id}, so nothing fails over`, mend));
  }
  if (master && vip && vip.node !== master.node) problems.push(explainAstray(cluster, vip, master.node));
  const failures = cluster.failures.map((failure) => explainFailure(cluster, failure, failureTimeout));
  const keepOuts = cluster.constraints
    .filter(({ kind }) => kind === 'keep-out')
    .map((each) => explainKeepOut(cluster, each));
  return [...problems, ...explainSalvage(cluster), ...keepOuts, ...findClaimProblems(cluster), ...failures];
}

export function findClusterNotes({ agent, vip, placements, members }: Observed): Finding[] {
  const notes = placements
    .filter(
      ({ on, score, node }) =>
        on === 'master' && score === -INFINITY && members.some((each) => each.node === node),
    )
    .map(({ id, node }): Finding => ({
      code: 'master-banned',
      node,
      why: `${id} keeps the master off this node`,
      mend: deleteConstraints(id),
    }));
  if (!vip) notes.push(about('no-vip', 'no resource of this cluster holds master_ip'));
  if (agent === 'stock') {
    const why = 'the stock agent reports neither sync nor schemas, so convergence is unknown';
    notes.push(about('stock-agent', why, 'baton adopt --dry-run'));
  }
  return notes;
}
