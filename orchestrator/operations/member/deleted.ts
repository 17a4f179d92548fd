import type { Cib } from '../../../agents/lib/cib/cib';
import { readClaims } from '../../../agents/lib/cib/claims';
import { listNodes } from '../../../agents/lib/cib/nodes';
import { readOwnConstraints } from '../../../agents/lib/cib/own-constraints';
import { listStored } from '../../../agents/lib/cib/records';
import { listPrimitives, readMeta } from '../../../agents/lib/cib/resources';
import { seenKey } from '../../../schemas/installation';
import { historyKey } from '../../../schemas/names';
import { requireReadableFloor } from '../../backends/pacemaker/records';
import type { Resource } from '../../backends/pacemaker/resource';
import { isLive, runTool } from '../../nodes/tools';

/** Online or not. Remote and guest nodes are defined by resources, and need not be among the nodes. */
export function listAllNodes(cib: Cib): string[] {
  const remote = listPrimitives(cib).flatMap((primitive) =>
    primitive.provider === 'pacemaker' && primitive.type === 'remote'
      ? primitive.id
      : (readMeta([primitive], 'remote-node') ?? []),
  );
  return [...listNodes(cib).map(({ name }) => name), ...remote];
}

function listRecorded(cib: Cib, resource: Resource): string[] {
  const { id } = resource;
  const prefixes = [seenKey(id, ''), historyKey(id, '')];
  // Another resource's id may begin with this one's and a dot, but its records are in a template of its own.
  const keyed = listStored(cib, id).flatMap(({ name }) =>
    prefixes.flatMap((prefix) => (name.startsWith(prefix) ? name.slice(prefix.length) : [])),
  );
  const claimed = readClaims(cib, id).claims.flatMap(({ to, from }) => [to ?? [], from ?? []].flat());
  const constrained = readOwnConstraints(cib, resource).map(({ node }) => node);
  return [
    ...new Set([...keyed, ...(requireReadableFloor(cib, id)?.holders ?? []), ...claimed, ...constrained]),
  ];
}

/** The nodes that Baton has records of, and that neither the CIB nor Corosync lists. One that Corosync lists can rejoin. */
export async function listDeleted(cib: Cib, resource: Resource): Promise<string[]> {
  const present = listAllNodes(cib);
  const missing = listRecorded(cib, resource).filter((node) => !present.includes(node));
  if (missing.length === 0 || !isLive()) return missing;
  const nodelist = await runTool('corosync-cmapctl', ['nodelist.node.']);
  const listed = [...nodelist.matchAll(/\.(?:name|ring0_addr) \(str\) = (.*)/g)].map(([, name]) => name);
  return missing.filter((node) => !listed.includes(node));
}
