import { findBundle } from '../../../agents/lib/cib/bundle';
import { type Cib, listIds, spellRole } from '../../../agents/lib/cib/cib';
import { listColocations, listLocations, listOrders } from '../../../agents/lib/cib/constraints';
import { isOptIn, listHosts, listUninvited } from '../../../agents/lib/cib/eligibility';
import { listClauses } from '../../../agents/lib/cib/location-clauses';
import { findOperation, listOperations, readTimeout } from '../../../agents/lib/cib/operations';
import {
  type ConfiguredResource,
  findMeta,
  listAllResources,
  listLineageIds,
  listPrimitives,
  readFlag,
  readMeta,
  readStickiness,
  requirePrimitive,
} from '../../../agents/lib/cib/resources';
import { listPairSets, readProperties } from '../../../agents/lib/cib/settings';
import { readBoolean } from '../../../schemas/parameter';
import { bareAddress, findVip, type Resource } from '../../backends/pacemaker/resource';
import type { Action, Configuration } from './decide/check';
import { findUninvited, readFencing } from './read-fencing';

function readActions(primitive: ConfiguredResource): Action[] {
  const monitors = listOperations(primitive).filter(({ name, interval }) => name === 'monitor' && interval);
  const others = ['start', 'stop', 'promote', 'demote'].map((name) => findOperation(primitive, name));
  return [...monitors, ...others].map((operation) => ({
    name: operation.name,
    id: operation.op?.id,
    interval: operation.interval,
    timeout: readTimeout(primitive, operation),
    promoted: operation.promoted,
    enabled: operation.enabled,
  }));
}

function listColocated(cib: Cib, { id, parent }: Resource): Configuration['colocated'] {
  const tied = listColocations(cib)
    .filter(
      ({ withMaster, score, withResource }) =>
        withMaster && score > 0 && [id, parent.id].includes(withResource),
    )
    .map(({ resource }) => resource);
  return listPrimitives(cib)
    .filter((primitive) => listLineageIds(primitive).some((each) => tied.includes(each)))
    .map((primitive) => ({ id: primitive.id, stickiness: readStickiness(primitive) }));
}

function readInvitations(cib: Cib): Configuration['invitations'] {
  const entries = listLocations(cib)
    .filter(({ exclusive }) => isOptIn(cib) || exclusive)
    .map(({ id, scores }) => [id, scores.filter(({ score }) => score > 0)] as const);
  return Object.fromEntries(entries.filter(([, scored]) => scored.length > 0));
}

/** Only among the constraints on `lineages`, since another resource's may share a rule. */
function readRuleOwners(cib: Cib, lineages: string[][]): Configuration['ruleOwners'] {
  const ids = lineages.flatMap((lineage) => listClauses(cib, lineage)).map(({ id }) => id);
  return Object.fromEntries(
    listLocations(cib)
      .filter(({ id }) => ids.includes(id))
      .flatMap(({ id, rules }) => rules.map((rule) => [rule, id])),
  );
}

function listRepeatedMeta(cib: Cib): Configuration['repeatedMeta'] {
  const sets = listPairSets(cib, 'resource');
  return listAllResources(cib).flatMap((resource) => {
    const pairs = sets.flatMap((set) => (set.owner === resource.id ? set.pairs : []));
    return pairs
      .filter(({ id, name }) => pairs.some((other) => other.id !== id && other.name === name))
      .filter(({ id, name }) => findMeta([resource], name)?.id === id)
      .map(({ id, name }) => ({ resource: resource.id, name, id }));
  });
}

export function readConfiguration(cib: Cib, resource: Resource): Configuration {
  const primitive = requirePrimitive(cib, resource.id);
  const { parent = primitive } = primitive;
  const isSet = (owners: ConfiguredResource[], name: string): boolean => readFlag(owners, name) === true;
  const inBundle = resource.parent.kind === 'bundle';
  // A clone sends the notifications, and its primitive may still decline them. A bundle goes by its primitive.
  const declines = readFlag([primitive], 'notify') === false && !isSet([primitive, parent], 'notify');
  const withoutNotify = inBundle
    ? [isSet([primitive, parent], 'notify') ? [] : resource.id]
    : [isSet([parent], 'notify') ? [] : resource.parent.id, declines ? resource.id : []];
  const address = bareAddress(resource.parameters.master_ip ?? '');
  const vip = findVip(cib, address);
  const container = findBundle(cib, resource.id)?.container;
  const vipIds = listLineageIds(vip);
  const hosts = listHosts(cib, [resource.id, resource.parent.id]);
  const quorumPolicy = readProperties(cib).get('no-quorum-policy');
  return {
    ids: listIds(cib),
    roles: { promoted: spellRole(cib, 'Promoted'), unpromoted: spellRole(cib, 'Unpromoted') },
    fencing: readFencing(cib),
    quorumIgnoredBy: quorumPolicy?.value.toLowerCase() === 'ignore' ? quorumPolicy.id : undefined,
    optIn: isOptIn(cib),
    hosts,
    uninvited: findUninvited(cib, primitive),
    vipUninvited: vip ? listUninvited(cib, vipIds).filter((node) => hosts.includes(node)) : [],
    invitations: readInvitations(cib),
    repeatedMeta: listRepeatedMeta(cib),
    promotable: container
      ? container.promotedMax > 0
      : parent.kind === 'master' || isSet([parent], 'promotable'),
    withoutNotify: withoutNotify.flat(),
    attributesOnHost: readMeta([primitive, parent], 'container-attribute-target') === 'host',
    actions: readActions(primitive),
    address,
    balanced: readBoolean(resource.parameters.listen_on_master_ip_only?.trim() ?? '') === false,
    vipIds,
    colocations: listColocations(cib),
    orders: listOrders(cib),
    colocated: listColocated(cib, resource),
    ruleOwners: readRuleOwners(cib, [[resource.id, resource.parent.id], vipIds]),
    container: container?.engine === 'rkt' ? undefined : container,
  };
}
