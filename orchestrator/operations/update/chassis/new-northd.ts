import type { Problem } from '../../../../schemas/member-report';
import type { Observed } from '../../../../schemas/observed';
import type { UpdateRecord } from '../../../../schemas/update-record';
import { listDone, listWaiting } from '../../../core/update/decide/entries';
import type { Nodes } from '../../../nodes/nodes';

/**
 * On RAFT every member runs northd, and any change of leader may make the updated one's the active one. So it is
 * paused for as long as the chassis are not ready for it. Only the first member's ever is, so another always serves.
 */
export async function steerNewNorthd(
  nodes: Nodes,
  cluster: Observed,
  record: UpdateRecord,
  action: 'pause' | 'resume',
): Promise<Problem[]> {
  const [node, ...others] = listDone(record);
  if (cluster.backend !== 'raft' || node === undefined || others.length > 0) return [];
  if (action === 'pause' && listWaiting(cluster, record).length === 0) return [];
  const command = `ovn-appctl -T 10 -t ovn-northd ${action}`;
  const answer = await nodes.ask(node, `! pgrep -x ovn-northd >/dev/null || ${command}`);
  if ('said' in answer) return [];
  return [{ code: 'northd-unreached', why: `${command} failed on ${node}: ${answer.error}` }];
}
