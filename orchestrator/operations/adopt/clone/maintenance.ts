import { type Change, creation, deletion } from '../../../../agents/lib/cib/changes';
import type { Cib } from '../../../../agents/lib/cib/cib';
import { listColocations, listOrders } from '../../../../agents/lib/cib/constraints';
import { defineSet } from '../../../../agents/lib/cib/decide/definitions';
import { findById, listLineageIds, listParts, readTags } from '../../../../agents/lib/cib/resources';
import { listPairSets, type PairSet } from '../../../../agents/lib/cib/settings';
import { findVip, type Resource } from '../../../backends/pacemaker/resource';
import { MAINTENANCE_PREFIX } from '../configuration';

// While Pacemaker probes anew it takes the resource for stopped, and would stop whatever needs it.

/** Each constraint as the ids that are needed, and the ids that need them. In a set, any may be either. */
function listDependencies(cib: Cib): { needed: string[]; needing: string[] }[] {
  const tags = readTags(cib);
  const expand = (...ids: string[]): string[] => ids.flatMap((id) => tags.get(id) ?? id);
  return [
    ...listColocations(cib).map(({ withResource, resource, inSets }) => ({
      first: withResource,
      then: resource,
      inSets,
    })),
    ...listOrders(cib),
  ].map(({ first, then, inSets }) => ({
    needed: expand(first, ...inSets),
    needing: expand(then, ...inSets),
  }));
}

/** The clone, the VIP and all that depends on either, as the ids of the top-level resources that hold them. */
export function listDependents(cib: Cib, { parent, parameters }: Resource): string[] {
  const findTops = (ids: string[]): string[] =>
    ids.flatMap((id) => listLineageIds(findById(cib, id)).slice(-1));
  const vip = findVip(cib, parameters.master_ip ?? '');
  const dependencies = listDependencies(cib);
  // A set goes on to the members that are added while it is gone through.
  const held = new Set(findTops([parent.id, vip?.id ?? '']));
  for (const top of held) {
    for (const { needing } of dependencies.filter(({ needed }) => findTops(needed).includes(top)))
      for (const each of findTops(needing)) held.add(each);
  }
  return [...held];
}

const stemOf = ({ id }: Resource): string => `${MAINTENANCE_PREFIX}${id}.`;

const listMaintenanceSets = (cib: Cib, resource: Resource): PairSet[] =>
  listPairSets(cib, 'resource').filter(({ id }) => id.startsWith(stemOf(resource)));

/** Sets of adoption's own, which outrank the operator's and leave them as they are. A part outranks its parent. */
export function enteringMaintenance(cib: Cib, resource: Resource): Change[] {
  const present = listMaintenanceSets(cib, resource).map(({ id }) => id);
  return listDependents(cib, resource)
    .flatMap((top) => listParts(cib, top))
    .flatMap((part) => {
      const id = `${stemOf(resource)}${part.id}`;
      return present.includes(id)
        ? []
        : creation(part, defineSet('meta_attributes', id, { maintenance: 'true' }, 'INFINITY'));
    });
}

export const leavingMaintenance = (cib: Cib, resource: Resource): Change[] =>
  listMaintenanceSets(cib, resource).map(deletion);

/** What Pacemaker restarts whenever any member starts, and so when the backups come back. */
export const listRestarted = (cib: Cib, { parent }: Resource): string[] =>
  listOrders(cib)
    .filter(
      ({ first, firstAction, mandatory }) => first === parent.id && firstAction === 'start' && mandatory,
    )
    .map(({ then }) => then);
