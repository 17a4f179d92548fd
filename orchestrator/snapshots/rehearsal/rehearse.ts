import { dirname } from 'node:path';
import type { Cib } from '../../../agents/lib/cib/cib';
import { findOperation, readTimeout } from '../../../agents/lib/cib/operations';
import { requirePrimitive } from '../../../agents/lib/cib/resources';
import { readIfReadable } from '../../../agents/lib/system/files';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import { measureSpareMemory } from '../../../agents/lib/system/memory';
import { findMaster } from '../../../schemas/observed';
import { Rehearsal } from '../../../schemas/rehearsal';
import { specifyResource } from '../../backends/pacemaker/databases';
import type { Observation } from '../../backends/pacemaker/observe';
import { readSite } from '../../backends/pacemaker/site';
import { callGateway } from '../../nodes/baton';
import { guessNodeName, isRemote } from '../../nodes/tools';
import { refuseStockAgent } from '../../core/decide/members';
import { Refusal } from '../../core/exit';
import { pickSchema, readSchemaSet } from '../../core/schemas/files';
import { type Findings, judge } from './decide/judge';
import { listRehearsalSources } from '../decide/sources';
import { rehearseDatabase } from './rehearse-database';
import { freeBytes } from '../files/scratch';
import { readTarget, type Target } from './targets';

const GATEWAY_LIMIT = 3_600_000;

/** Has the gateway's own baton rehearse, so that no data leaves the cluster. If this is given up, that one ends by itself. */
async function rehearseOnGateway(
  { resource }: Observation,
  given: Target,
  signal?: AbortSignal,
): Promise<Rehearsal> {
  const target: Target =
    'folder' in given
      ? { schemas: await readSchemaSet(given.folder, specifyResource(resource).databases) }
      : given;
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(signal?.reason as Error);
    signal?.addEventListener('abort', giveUp);
    void callGateway({
      command: ['schema', 'rehearse'],
      options: { resource: resource.id, node: 'node' in target && target.node },
      ...('schemas' in target && {
        operands: ['-'],
        input: target.schemas.map(({ text }) => text).join('\n'),
      }),
      answer: Rehearsal,
      timeout: GATEWAY_LIMIT,
    })
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener('abort', giveUp));
  });
}

/** The time that Pacemaker gives the resource's promote. Where a rule may or may not apply, the least that it could be. */
export function readPromoteTimeout(cib: Cib, resource: string): number {
  const primitive = requirePrimitive(cib, resource);
  return readTimeout(primitive, findOperation(primitive, 'promote'));
}

function measureRoom(databases: DatabaseSpec[], node: string, promoted: boolean): Findings['room'] {
  // Promote runs in the servers' cgroups, which need not be this command's.
  const memoryBytes = measureSpareMemory(Number(readIfReadable(databases[0]?.pidfile ?? '')));
  try {
    const bytes = Math.min(...databases.map(({ file }) => freeBytes(dirname(file))));
    return { node, bytes, memoryBytes, promoted };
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
  if (isRemote()) return rehearseOnGateway(seen, target, signal);
  const here = await guessNodeName();
  const schemas = await readTarget(seen, target, here, signal);
  const spec = specifyResource(resource);
  const tasks = spec.databases.map((database) => ({ database, target: pickSchema(schemas, database.name) }));

  const databases: Findings['databases'] = [];
  const sources = listRehearsalSources(cluster, here);
  for (const task of tasks) {
    const live = findMaster(cluster)?.report?.databases[task.database.key]?.live;
    if (!live)
      throw new Refusal({ code: 'no-master', why: 'there is no master whose data could be rehearsed on' });
    databases.push(
      await rehearseDatabase({ ...task, resource: resource.id, vip: spec.vip, live, sources, signal }),
    );
  }
  const promoted = 'installed' in target || ('node' in target && target.node === here);
  return judge({
    resource: resource.id,
    site: await readSite(seen),
    databases,
    promoteTimeoutMilliseconds: readPromoteTimeout(seen.cib, resource.id),
    room: resource.parent.kind === 'bundle' ? undefined : measureRoom(spec.databases, here, promoted),
  });
}
