import { dirname } from 'node:path';
import { readIfReadable } from '../../../agents/lib/system/files';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import { measureSpareMemory } from '../../../agents/lib/system/memory';
import { findMaster } from '../../../schemas/observed';
import type { Rehearsal } from '../../../schemas/rehearsal';
import { specifyResource } from '../../backends/pacemaker/databases';
import type { Observation } from '../../backends/pacemaker/observe';
import { isRemote } from '../../nodes/tools';
import { refuseStockAgent } from '../../core/decide/members';
import { Refusal } from '../../core/exit';
import { pickSchema } from '../../core/schemas/files';
import { type Findings, judge } from './decide/judge';
import { listSources } from './decide/sources';
import { readPromoteTimeout } from './promote-timeout';
import { rehearseDatabase } from './rehearse-database';
import { freeBytes } from './scratch';
import { findOwnNode, readTarget, type Target } from './targets';
import { rehearseThroughGateway } from './through-gateway';

function measureRoom(databases: DatabaseSpec[], node: string, promoted: boolean): Findings['room'] {
  // Promote runs in the servers' cgroups, which need not be this command's.
  const memoryBytes = measureSpareMemory(Number(readIfReadable(databases[0]?.pidfile ?? '')));
  try {
    return {
      node,
      bytes: Math.min(...databases.map(({ file }) => freeBytes(dirname(file)))),
      memoryBytes,
      promoted,
    };
  } catch {
    return undefined;
  }
}

/**
 * Converts a copy of the real data to the target's schemas, as promote would, and changes nothing in the
 * cluster. What it finds is in the result; it throws only if it could not find out.
 */
export async function rehearse(seen: Observation, target: Target, signal?: AbortSignal): Promise<Rehearsal> {
  const { cluster, resource } = seen;
  const stock = refuseStockAgent(cluster);
  if (stock) throw new Refusal(stock);
  if (isRemote()) return rehearseThroughGateway(resource, target, signal);
  const here = await findOwnNode();
  const schemas = await readTarget(seen, target, here, signal);
  const spec = specifyResource(resource);
  const tasks = spec.databases.map((database) => ({ database, target: pickSchema(schemas, database.name) }));

  const databases: Findings['databases'] = [];
  const sources = listSources(cluster, here);
  for (const task of tasks) {
    const live = findMaster(cluster)?.report?.databases[task.database.key]?.live;
    if (!live)
      throw new Refusal({ code: 'no-master', why: 'there is no master whose data could be rehearsed on' });
    databases.push(await rehearseDatabase({ ...task, resource: resource.id, live, sources, signal }));
  }
  return judge({
    resource: resource.id,
    databases,
    promoteTimeoutMilliseconds: readPromoteTimeout(seen.cib, resource.id),
    room:
      resource.parent.kind === 'bundle'
        ? undefined
        : measureRoom(
            spec.databases,
            here,
            'installed' in target || ('node' in target && target.node === here),
          ),
  });
}
