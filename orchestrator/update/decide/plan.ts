import type { Problem } from '../../../schemas/member-report';
import { isKeptOut, type Observed } from '../../../schemas/observed';
import { findObstacles, findSettledMaster } from './hand-over';
import { describeState } from './next-step';
import type { Goal } from './step';

/** What is expected to happen. Only `goal` binds: the rest follows the cluster if its master moves. */
export interface Plan {
  kind: 'plan';
  goal: Goal;
  master: string;
  successor: string;
}

export type Refusal = { kind: 'refuse' } & Problem;

const refuse = (code: string, why: string): Refusal => ({ kind: 'refuse', code, why });

function checkResource({ agent, parent, quorum, managed, members }: Observed): Refusal | undefined {
  if (agent === 'stock')
    return refuse('stock-agent', `${parent.id} runs the stock agent, which loses writes in an update`);
  if (parent.kind === 'bundle')
    return refuse('bundle', `${parent.id} is a bundle, which baton update cannot move yet`);
  if (!quorum) return refuse('no-quorum', 'the cluster has no quorum');
  if (!managed || members.some(({ maintenance }) => maintenance)) {
    return refuse('unmanaged', `Pacemaker does not manage ${parent.id} on every node`);
  }
  return undefined;
}

function checkMembers(cluster: Observed, master: string): Refusal | undefined {
  for (const member of cluster.members) {
    const { node, role, standby, sync } = member;
    if (standby) return refuse('standby', `${node} is in standby`);
    const [ban] = findObstacles(cluster, node, node).filter(({ on }) => on === 'member');
    if (ban) return refuse('banned', `the constraint ${ban.id} keeps ${node} stopped`);
    const ready = isKeptOut(cluster, node) ? role === 'stopped' : node === master || sync === 'in-sync';
    if (!ready) return refuse('not-in-sync', `every member must be in sync, and ${describeState(member)}`);
  }
  if (cluster.vip && cluster.vip.node !== master)
    return refuse('vip-astray', `the VIP is not on the master, ${master}`);
  return undefined;
}

export function planUpdate(cluster: Observed): Plan | Refusal {
  const master = findSettledMaster(cluster)?.node;
  if (master === undefined) return checkResource(cluster) ?? refuse('no-master', 'there is no master');
  const refusal = checkResource(cluster) ?? checkMembers(cluster, master);
  if (refusal) return refusal;

  const backups = cluster.members
    .map(({ node }) => node)
    .filter((node) => node !== master)
    .sort((a, b) => Number(isKeptOut(cluster, b)) - Number(isKeptOut(cluster, a)));
  if (backups.length === 0) return refuse('no-backup', 'there is no backup to hand the master over to');
  const successor = backups.find((node) => findObstacles(cluster, master, node).length === 0);
  if (successor === undefined) {
    const ids = new Set(backups.flatMap((node) => findObstacles(cluster, master, node)).map(({ id }) => id));
    return refuse(
      'master-pinned',
      `the master must leave ${master}, and is held there by ${[...ids].join(', ')}`,
    );
  }
  const oldFailures = cluster.failures.map(({ key }) => key);
  const goal = { nodes: [...backups, master], updated: [], accepted: [], oldFailures, handOvers: 0 };
  return { kind: 'plan', goal, master, successor };
}
