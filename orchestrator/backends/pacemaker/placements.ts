import { findHost, listReplicas } from '../../../agents/lib/cib/bundle';
import type { Cib } from '../../../agents/lib/cib/cib';
import type { CrmMon, ShownBan } from '../../../agents/lib/cib/crm-mon';
import { readLocations } from '../../../agents/lib/cib/locations';
import { readOwnConstraints, ruleId } from '../../../agents/lib/cib/own-constraints';
import { INFINITY, type Placement } from '../../../schemas/observed';
import type { Resource } from './resource';

const isBanOfMaster = (ban: ShownBan, { id, parent }: Resource): boolean =>
  [id, parent.id].includes(ban.resource) && ban.masterOnly;

/** The operator's location constraints. Bans are taken from crm_mon, which has judged every rule. */
export function readPlacements(cib: Cib, mon: CrmMon, resource: Resource, vip?: string): Placement[] {
  const own = readOwnConstraints(cib, resource).flatMap(({ id }) => [id, ruleId(id)]);
  const ids = [resource.id, resource.parent.id, vip];
  const guests = listReplicas(cib, resource.id).map(({ guest }) => guest);
  const bans = mon.bans
    .filter((ban) => ids.includes(ban.resource) && ban.score === -INFINITY)
    // A ban of the member from a guest node is what a rule for hosts comes to, and means nothing.
    .filter((ban) => !guests.includes(ban.node) || isBanOfMaster(ban, resource))
    .map((ban): Placement => ({
      id: ban.id,
      node: findHost(cib, resource.id, ban.node),
      score: -INFINITY,
      on: ban.resource === vip || isBanOfMaster(ban, resource) ? 'master' : 'member',
    }));
  const preferences = readLocations(cib, resource, vip === undefined ? [] : [vip]);
  return [
    ...bans.filter(({ id }) => !own.includes(id)),
    ...preferences.filter(({ score }) => score > -INFINITY),
  ];
}
