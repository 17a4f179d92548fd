import { findMaster } from '../../../schemas/observed';
import type { Finding, Status } from '../../../schemas/status';
import { probeWrites } from '../../backends/pacemaker/probe-writes';
import type { Observation } from '../../backends/pacemaker/observe';
import { joinWords } from '../../core/decide/shell-words';

/** Healthy must mean that a client reaches the databases, and Pacemaker's word for the VIP may be a monitor old. */
export async function confirmHealth(seen: Observation, status: Status): Promise<Status> {
  const { vip, agent } = seen.cluster;
  const address = findMaster(seen.cluster)?.report?.address;
  if (status.health !== 'healthy' || agent === 'stock' || !vip || process.env.CIB_file) return status;
  const failure = await probeWrites(seen);
  if (failure === undefined) return status;

  // A firewall may let only the clients in. It would then keep this node from the master's own address too.
  const control = address === undefined ? undefined : await probeWrites(seen, address);
  if (control !== undefined && !/refused/i.test(control)) {
    const why = `the VIP was not tried from a client's side, since this node may not reach the master's client ports`;
    return { ...status, notes: [...status.notes, { code: 'vip-unchecked', node: null, why, mend: null }] };
  }
  const problem: Finding = {
    code: 'vip-unreachable',
    node: status.master,
    why: `through the VIP ${vip.address}, ${failure}`,
    mend: joinWords(['crm_resource', '--refresh', '--resource', vip.id]),
  };
  return { ...status, health: 'degraded', problems: [problem] };
}
