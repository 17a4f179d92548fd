import { findMaster } from '../../../schemas/observed';
import type { Status } from '../../../schemas/status';
import { probeWrites } from '../../backends/pacemaker/probe-writes';
import type { Observation } from '../../backends/pacemaker/observe';
import { joinWords } from '../../core/decide/shell-words';
import { isLive } from '../../nodes/tools';
import { finding } from './decide/finding';

/** Healthy must mean that a client reaches the databases, and Pacemaker's word for the VIP may be a monitor old. */
export async function confirmHealth(seen: Observation, status: Status): Promise<Status> {
  const { vip, agent } = seen.cluster;
  const address = findMaster(seen.cluster)?.report?.address;
  if (status.health !== 'healthy' || agent === 'stock' || !vip || !isLive()) return status;
  const failure = await probeWrites(seen);
  if (failure === undefined) return status;

  // A firewall may let only the clients in. It would then keep this node from the master's own address too.
  const control = address === undefined ? undefined : await probeWrites(seen, address);
  if (control !== undefined && !/refused|did not answer/i.test(control)) {
    const why = `the VIP was not tried from a client's side, since this node may not reach the master's client ports`;
    return { ...status, notes: [...status.notes, finding('vip-unchecked', why)] };
  }
  const mend = joinWords(['crm_resource', '--refresh', '--resource', vip.id]);
  const problem = finding(
    'vip-unreachable',
    `through the VIP ${vip.address}, ${failure}`,
    mend,
    status.master,
  );
  return { ...status, health: 'degraded', problems: [problem] };
}
