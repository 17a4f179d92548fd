import { Absences, absencesAttribute } from '../../schemas/controller';
import type { ControllerSettings } from '../../schemas/controller-parameters';
import { readRecord, valueOf } from '../../schemas/record';
import type { Observation } from '../backends/pacemaker/observe';
import { readRoster } from '../nodes/roster';
import { runTool } from '../nodes/tools';
import { listDeleted } from '../operations/member/deleted';
import { forgetNode } from '../operations/member/forget';
import { findTraces } from '../operations/member/traces';
import { trackAbsences } from './decide/schedule';
import type { Outcome } from './task';

const LOOK_EVERY = 60_000;

// A private attribute causes no transition, but goes with its node. So every node has a copy, and the grace
// periods outlast the controller's own node. If all are lost, the periods begin again. A saved CIB has none.

async function readAbsences({ resource }: Observation): Promise<Absences[]> {
  if (process.env.CIB_file) return [];
  const query = ['--query', '--all', '--name', absencesAttribute(resource.id)];
  // To ask for one that was never set is an error.
  const output = await runTool('attrd_updater', query).catch(() => '');
  return [...output.matchAll(/ value="([\w-]+)"/g)].flatMap(
    ([, value = '']) => valueOf(readRecord(Absences, Buffer.from(value, 'base64url').toString())) ?? [],
  );
}

async function writeAbsences({ cib, resource }: Observation, absences: Absences): Promise<void> {
  if (process.env.CIB_file) return;
  const value = Buffer.from(JSON.stringify(absences)).toString('base64url');
  const name = absencesAttribute(resource.id);
  for (const node of readRoster(cib.text).joined)
    await runTool('attrd_updater', ['--private', '--name', name, '--node', node, '--update', value]);
}

export async function forgetWhenDue(seen: Observation, settings: ControllerSettings): Promise<Outcome> {
  if (!settings.forget_deleted_nodes) return { dueIn: Infinity, notes: ['forgetting deleted nodes is off'] };
  const { cib, resource, cluster } = seen;
  const earlier = await readAbsences(seen);
  const absences = trackAbsences(earlier, await listDeleted(cib, resource), cluster.now);
  if ([absences, ...earlier].some(({ nodes }) => nodes.length > 0)) await writeAbsences(seen, absences);

  let dueIn = Math.min(LOOK_EVERY, settings.forget_grace);
  const [done, notes]: [string[], string[]] = [[], []];
  for (const { node, since } of absences.nodes) {
    const due = since + settings.forget_grace;
    if (findTraces(cib, resource, node).some(({ warning }) => warning)) {
      notes.push(
        `${node} was deleted, but is the floor's last holder, so only baton member forget forgets it`,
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
