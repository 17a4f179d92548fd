import type { Cib } from '../../../../agents/lib/cib/cib';
import {
  findMissingInvitation,
  type Invitation,
  isOptIn,
  listHosts,
} from '../../../../agents/lib/cib/eligibility';
import { listResources } from '../resource';
import type { Plan } from './plan';

/**
 * For each resource of `plan` that could run nowhere: the databases go on every node, and the rest where they are.
 * The members are all invited in one change, or the first would begin a history without asking the others.
 */
export function findMissingInvitations(cib: Cib, { resource, databases, controller }: Plan): Invitation[] {
  if (!isOptIn(cib)) return [];
  const parent = databases?.cloneId ?? listResources(cib).find(({ id }) => id === resource)?.parent.id;
  const members = [resource, parent ?? resource];
  const hosts = listHosts(cib, members);
  return [databases && members, databases?.vip && [databases.vip.id], controller && [controller.id]]
    .flatMap((lineage) => (lineage && findMissingInvitation(cib, lineage)) ?? [])
    .map((it) => ({ ...it, nodes: it.nodes.filter((node) => hosts.includes(node)) }))
    .filter(({ nodes }) => nodes.length > 0);
}
