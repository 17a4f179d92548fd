import type { ControllerSettings } from '../../schemas/controller-parameters';
import type { Observation } from '../backends/pacemaker/observe';
import { listDeleted } from '../operations/member/deleted';
import { forgetNode } from '../operations/member/forget';
import { findTraces } from '../operations/member/traces';
import { readAbsences, writeAbsences } from './absences';
import { trackAbsences } from './decide/absences';
import type { Outcome } from './outcome';

const LOOK_EVERY = 60_000;

export async function forgetWhenDue(seen: Observation, settings: ControllerSettings): Promise<Outcome> {
  if (!settings.forget_deleted_nodes) return { dueIn: Infinity, notes: ['forgetting deleted nodes is off'] };
  const { cib, resource, cluster } = seen;
  const earlier = await readAbsences(seen);
  const absences = trackAbsences(earlier, await listDeleted(cib, resource), cluster.now);
  if ([absences, ...earlier].some(({ nodes }) => nodes.length > 0)) await writeAbsences(seen, absences);

  const outcome = {
    dueIn: Math.min(LOOK_EVERY, settings.forget_grace),
    done: [] as string[],
    notes: [] as string[],
  };
  for (const { node, since } of absences.nodes) {
    const due = since + settings.forget_grace;
    if (findTraces(cib, resource, node).some(({ warning }) => warning)) {
      outcome.notes.push(
        `${node} was deleted, but is the floor's last holder, so only baton member forget forgets it`,
      );
    } else if (due > cluster.now) {
      outcome.notes.push(`${node} was deleted, and will be forgotten at ${new Date(due).toISOString()}`);
      outcome.dueIn = Math.min(outcome.dueIn, due - cluster.now);
    } else {
      await forgetNode(resource, node, 'baton controller');
      outcome.done.push(`forgot ${node}, which was deleted from the cluster`);
    }
  }
  return outcome;
}
