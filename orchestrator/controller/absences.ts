import { Absences, absencesAttribute } from '../../schemas/controller';
import { readRecord, valueOf } from '../../schemas/record';
import { readRoster } from '../nodes/roster';
import type { Observation } from '../backends/pacemaker/observe';
import { runTool } from '../nodes/tools';

// A private attribute causes no transition, but goes with its node. So every node has a copy, and the grace
// periods outlast the controller's own node. If all are lost, the periods begin again. A saved CIB has none.

export async function readAbsences({ resource }: Observation): Promise<Absences[]> {
  if (process.env.CIB_file) return [];
  const query = ['--query', '--all', '--name', absencesAttribute(resource.id)];
  // To ask for one that was never set is an error.
  const output = await runTool('attrd_updater', query).catch(() => '');
  return [...output.matchAll(/ value="([\w-]+)"/g)].flatMap(
    ([, value = '']) => valueOf(readRecord(Absences, Buffer.from(value, 'base64url').toString())) ?? [],
  );
}

export async function writeAbsences({ cib, resource }: Observation, absences: Absences): Promise<void> {
  if (process.env.CIB_file) return;
  const value = Buffer.from(JSON.stringify(absences)).toString('base64url');
  const name = absencesAttribute(resource.id);
  for (const node of readRoster(cib.text).joined)
    await runTool('attrd_updater', ['--private', '--name', name, '--node', node, '--update', value]);
}
