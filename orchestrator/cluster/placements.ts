import { readLocations, readScore } from '../../agents/pacemaker/locations';
import { listLocations, readOwnConstraints, ruleId } from '../../agents/pacemaker/own-constraints';
import { readPairs, select, type XmlElement } from '../../agents/pacemaker/xml';
import { INFINITY, type Placement } from '../../schemas/observed';
import { readBoolean } from '../../schemas/parameter';
import type { Cib } from './cib';
import type { Resource } from './resource';

/** The operator's location constraints. Bans are taken from crm_mon, which has judged every rule. */
export function readPlacements(cib: Cib, mon: XmlElement, resource: Resource, vip?: string): Placement[] {
  const own = readOwnConstraints(cib, resource).flatMap(({ id }) => [id, ruleId(id)]);
  const ids = [resource.id, resource.parent.id, vip];
  const bans = select(mon, 'bans', 'ban')
    .filter(({ attributes }) => attributes.resource !== undefined && ids.includes(attributes.resource))
    .filter(({ attributes }) => readScore(attributes.weight ?? '') === -INFINITY)
    .map(({ attributes: { id = '', node = '', resource: target, ...flags } }): Placement => {
      const masterOnly = target === vip || (flags['promoted-only'] ?? flags.master_only) === 'true';
      return { id, node, score: -INFINITY, on: masterOnly ? 'master' : 'member' };
    });
  const preferences = readLocations(cib, resource, vip === undefined ? [] : [vip]);
  return [
    ...bans.filter(({ id }) => !own.includes(id)),
    ...preferences.filter(({ score }) => score > -INFINITY),
  ];
}

/** Whether the resource runs only where a location constraint invites it. */
export function isOptIn(cib: Cib, resource: Resource): boolean {
  const symmetric = readPairs(cib.root, 'configuration', 'crm_config', 'cluster_property_set').get(
    'symmetric-cluster',
  );
  return (
    readBoolean(symmetric ?? 'true') === false ||
    listLocations(cib).some(
      ({ attributes }) =>
        [resource.id, resource.parent.id].includes(attributes.rsc ?? '') &&
        attributes['resource-discovery'] === 'exclusive',
    )
  );
}
