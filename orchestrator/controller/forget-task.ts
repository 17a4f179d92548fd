import { Absences, absencesAttribute, type Outcome } from '../../schemas/controller';
import type { ControllerSettings } from '../../schemas/controller-parameters';
import type { Observation } from '../backends/pacemaker/observe';
import { readRoster } from '../nodes/roster';
import { listDeleted } from '../operations/member/deleted';
import { forgetNode } from '../operations/member/forget';
import { findTraces } from '../operations/member/traces';
import { PrivateRecord } from '../snapshots/private-record';
import { trackAbsences } from './decide/schedule';

const LOOK_EVERY = 60_000;

export async function forgetWhenDue(seen: Observation, settings: ControllerSettings): Promise<Outcome> {
  if (!settings.forget_deleted_nodes) return { dueIn: Infinity, notes: ['forgetting deleted nodes is off'] };
  const { cib, resource, cluster } = seen;
  // An attribute goes with its node. So every node has a copy, and the grace periods outlast the controller's own
  // node. If all are lost, the periods begin again.
  const record = new PrivateRecord(Absences, absencesAttribute(resource.id));
  const earlier = [...(await record.read()).values()];
  const absences = trackAbsences(earlier, await listDeleted(cib, resource), cluster.now);
  if ([absences, ...earlier].some(({ nodes }) => nodes.length > 0))
    for (const node of readRoster(cib.text).joined) await record.write(node, absences);

  let dueIn = Math.min(LOOK_EVERY, settings.forget_grace);
  const [done, notes]: [string[], string[]] = [[], []];
  for (const { node, since } of absences.nodes) {
    const due = since + settings.forget_grace;
    if (findTraces(cib, resource, node).some(({ warning }) => warning)) {
      notes.push(
        `${node} was deleted, but is the last holder of some writes, so only baton member forget forgets it`,
      );
    } else if (due > cluster.now) {
      notes.push(`${node} was deleted, and will be forgotten at ${new Date(due).toISOString()}`);
      dueIn = Math.min(dueIn, due - cluster.now);
    } else {
      await forgetNode(resource, node, 'baton controller');
      done.push(`forgot ${node}, which was deleted from the cluster`);
    }
  }
  return { dueIn, done, notes };
}
