import type { Cib } from '../../../agents/lib/cib/cib';
import { editCib, readCib, requireQuorum } from '../../backends/pacemaker/cib';
import { recordOutcome } from '../../backends/pacemaker/history/record';
import { findResource, type Resource } from '../../backends/pacemaker/resource';
import { joinWords } from '../../core/decide/shell-words';
import { Refusal } from '../../core/exit';
import { confirm } from '../../core/terminal/confirm';
import { print, warn } from '../../core/terminal/print';
import { listAllNodes } from './deleted';
import { findTraces } from './traces';

/** A node that is only offline may come back with the newest copy. */
function requireDeleted(cib: Cib, node: string): void {
  if (!listAllNodes(cib).includes(node)) return;
  const command = joinWords(['pcs', 'cluster', 'node', 'remove', node]);
  const why = `${node} is still a node of the cluster; delete it first: ${command}`;
  throw new Refusal({ code: 'still-a-node', why });
}

/** Removes the node's records in one change, provided that it is still deleted. `what` is for the history. */
export async function forgetNode(resource: Resource, node: string, what: string): Promise<void> {
  const entry = { resource: resource.id, what, why: `${node} was deleted from the cluster`, forgotten: node };
  await recordOutcome(entry, async () => {
    await editCib((cib) => {
      requireDeleted(cib, node);
      return findTraces(cib, resource, node).map(({ change }) => change);
    });
    return 'its records are removed';
  });
}

export async function forget(node: string, options: { resource?: string; yes?: boolean }): Promise<void> {
  const first = await readCib();
  requireDeleted(first, node);
  await requireQuorum();
  const resource = findResource(first, options.resource);
  const shown = findTraces(first, resource, node);
  if (shown.length === 0) {
    print(`Baton has no record of ${node}. Nothing was changed.`);
    return;
  }
  print(`To be removed for ${node}, in one change:`, ...shown.map(({ summary }) => `  ${summary}`));
  for (const { warning } of shown) if (warning) warn(warning);
  await confirm(`Forget ${node}?`, options);
  await forgetNode(resource, node, 'baton member forget');
  print(`${node} is forgotten.`);
}
