import { findGuest } from '../../../../agents/lib/cib/bundle';
import { requirePrimitive } from '../../../../agents/lib/cib/resources';
import { listResourceHistories } from '../../../../agents/lib/cib/status';
import { isKeptOut } from '../../../../schemas/observed';
import { keepingOut, lettingIn } from '../../../backends/pacemaker/changes';
import { patchCib, untilPatched } from '../../../backends/pacemaker/cib';
import { requireQuorum, watch } from '../../../backends/pacemaker/live';
import { type Observation, observe } from '../../../backends/pacemaker/observe';
import { runTool } from '../../../nodes/tools';
import { judgeArrival, judgeGone } from './decide/course';

export interface Wait {
  resource: string;
  timeout: number;
  signal: AbortSignal;
}

/** Returns once the backups' containers are gone. */
export async function keepOut(wait: Wait, nodes: string[]): Promise<void> {
  await untilPatched(async () => {
    const seen = await observe(wait.resource);
    const master = seen.cluster.members.find(
      ({ node, role, pending }) => nodes.includes(node) && (role === 'master' || pending === 'promote'),
    );
    if (master) throw new Error(`the master has moved to ${master.node}`);
    const changes = nodes.flatMap((node) => keepingOut(seen, node));
    await requireQuorum();
    return changes.length === 0 || patchCib(seen.cib, changes);
  });
  await watch(wait, ({ cluster }) => judgeGone(cluster, nodes));
}

/** A start that failed before would keep Pacemaker from trying the image that is tagged now. */
async function clearFailedStarts({ cluster }: Observation, nodes: string[]): Promise<void> {
  const failed = cluster.failures.flatMap(({ node, action }) => (action === 'start' ? node : []));
  for (const node of nodes.filter((each) => failed.includes(each) && isKeptOut(cluster, each)))
    await runTool('crm_resource', [
      '--cleanup',
      `--resource=${cluster.parent.id}`,
      `--node=${node}`,
      '--operation=start',
    ]);
}

export async function letIn(resource: string, nodes: string[]): Promise<void> {
  await clearFailedStarts(await observe(resource), nodes);
  await untilPatched(async () => {
    const seen = await observe(resource);
    const changes = nodes
      .filter((node) => isKeptOut(seen.cluster, node))
      .flatMap((node) => lettingIn(seen, node));
    await requireQuorum();
    return changes.length === 0 || patchCib(seen.cib, changes);
  });
}

/** Until its container is replaced, Pacemaker goes on showing what the former agent did there. */
function runsPresentAgent({ cib, resource }: Observation, node: string): boolean {
  const { provider } = requirePrimitive(cib, resource.id);
  const guest = findGuest(cib, resource.id, node);
  return listResourceHistories(cib)
    .filter((history) => history.node === guest && history.resource === resource.id)
    .every((history) => history.provider === provider);
}

export function awaitRole(
  wait: Wait,
  node: string,
  role: 'master' | 'backup',
  oldFailures: string[],
): Promise<void> {
  return watch(wait, (seen) =>
    runsPresentAgent(seen, node)
      ? judgeArrival(seen.cluster, node, role, oldFailures)
      : { kind: 'waiting', why: `the container on ${node} has not been replaced yet` },
  );
}
