import { findMaster, type Member, type Observed } from '../../../../schemas/observed';
import {
  explainDown,
  explainUnmanaged,
  findMember,
  isRunning,
  refuseFor,
  refuseStockAgent,
} from '../../../core/decide/members';
import { checkDisk, forResource } from '../../../core/decide/mends';
import { DONE, failed, type Progress, refuse, type Refused, waiting } from '../../../core/decide/progress';

function findLackOfRoom(cluster: Observed, { node, report }: Member): Refused | undefined {
  const lack = [report?.unfit, ...(report?.problems ?? [])].find(
    (problem) => problem?.code === 'disk-full' || problem?.code === 'disk-tight',
  );
  if (!lack) return undefined;
  const why = `make room on ${node} first: ${lack.why}`;
  return refuseFor({ code: lack.code, why, mend: checkDisk(cluster, node) });
}

export function refuseReseed(cluster: Observed, member: Member): Refused | undefined {
  const { node } = member;
  const master = findMaster(cluster);
  if (!cluster.quorum) return refuse('no-quorum', 'there is no quorum');
  if (!master) return refuse('no-master', 'there is no master to copy from; baton status says why');
  if (master.node === node) {
    const mend = forResource(cluster, 'baton switchover');
    return refuseFor({ code: 'is-master', why: `${node} is the master, so move that role first`, mend });
  }
  if (!isRunning(member)) {
    const cause = explainDown(cluster, member);
    const why = `${node} must be running, and copies from the master whenever it starts; ${cause.why}`;
    return refuseFor({ ...cause, code: 'not-running', why });
  }
  const unmanaged = explainUnmanaged(cluster, member);
  return refuseStockAgent(cluster) ?? findLackOfRoom(cluster, member) ?? (unmanaged && refuseFor(unmanaged));
}

/** `taken` is whether the member has been seen to take the request up. */
export function judgeReseed(cluster: Observed, node: string, taken: boolean): Progress {
  const member = findMember(cluster, node);
  if (!member || !isRunning(member)) return failed(`${node} is no longer running`);
  if (member.role === 'master') return failed(`${node} has become the master`);
  const lack = findLackOfRoom(cluster, member);
  if (lack) return failed(lack.why);
  if (!taken)
    return waiting(`${node} has not begun; it must reach the master, and have room for a second copy`);
  return member.sync === 'in-sync' ? DONE : waiting(`${node} is still copying`);
}
