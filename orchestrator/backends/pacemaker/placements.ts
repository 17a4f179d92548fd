import { findHost, listReplicas } from '../../../agents/lib/cib/bundle';
import { readScore } from '../../../agents/lib/cib/attribute-sets';
import { readLocations } from '../../../agents/lib/cib/locations';
import { readOwnConstraints, ruleId } from '../../../agents/lib/cib/own-constraints';
import { select, type XmlElement } from '../../../agents/lib/cib/xml';
import { INFINITY, type Placement } from '../../../schemas/observed';
import type { Cib } from './cib';
import type { Resource } from './resource';

const isBanOfMaster = (ban: XmlElement['attributes'], { id, parent }: Resource): boolean =>
  [id, parent.id].includes(ban.resource ?? '') && (ban['promoted-only'] ?? ban.master_only) === 'true';

/** The operator's location constraints. Bans are taken from crm_mon, which has judged every rule. */
export function readPlacements(cib: Cib, mon: XmlElement, resource: Resource, vip?: string): Placement[] {
  const own = readOwnConstraints(cib, resource).flatMap(({ id }) => [id, ruleId(id)]);
  const ids = [resource.id, resource.parent.id, vip];
  const guests = listReplicas(cib, resource.id).map(({ guest }) => guest);
  const bans = select(mon, 'bans', 'ban')
    .filter(({ attributes }) => attributes.resource !== undefined && ids.includes(attributes.resource))
    // A ban of the member from a guest node is what a rule for hosts comes to, and means nothing.
    .filter(
      ({ attributes }) => !guests.includes(attributes.node ?? '') || isBanOfMaster(attributes, resource),
    )
    .filter(({ attributes }) => readScore(attributes.weight ?? '') === -INFINITY)
    .map(({ attributes }): Placement => {
      const { id = '', node = '', resource: target } = attributes;
      const masterOnly = target === vip || isBanOfMaster(attributes, resource);
      return {
        id,
        node: findHost(cib, resource.id, node),
        score: -INFINITY,
        on: masterOnly ? 'master' : 'member',
      };
    });
  const preferences = readLocations(cib, resource, vip === undefined ? [] : [vip]);
  return [
    ...bans.filter(({ id }) => !own.includes(id)),
    ...preferences.filter(({ score }) => score > -INFINITY),
  ];
}
