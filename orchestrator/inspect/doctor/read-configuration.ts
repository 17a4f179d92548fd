import {
  findMeta,
  findProperties,
  listLineage,
  readMeta,
  readScore,
} from '../../../agents/lib/cib/attribute-sets';
import { listChildren } from '../../../agents/lib/cib/cib';
import { isOptIn, listHosts, listUninvited } from '../../../agents/lib/cib/eligibility';
import { listClauses } from '../../../agents/lib/cib/location-clauses';
import { findOperation, listOperations, readTimeout } from '../../../agents/lib/cib/operations';
import { listLocations } from '../../../agents/lib/cib/own-constraints';
import { select, type XmlElement } from '../../../agents/lib/cib/xml';
import { readBoolean } from '../../../schemas/parameter';
import { type Cib, descendants, isPromoted, spellRole } from '../../backends/pacemaker/cib';
import { bareAddress, findVip, idOf, listPrimitives, type Resource } from '../../backends/pacemaker/resource';
import type { Action, Configuration, Tie } from './decide/case';
import { findUninvited, readFencing } from './read-fencing';

function readActions(primitive: XmlElement): Action[] {
  const monitors = listOperations(primitive).filter(({ name, interval }) => name === 'monitor' && interval);
  const others = ['start', 'stop', 'promote', 'demote'].map((name) => findOperation(primitive, name));
  return [...monitors, ...others].map((operation) => ({
    name: operation.name,
    id: operation.op?.attributes.id,
    interval: operation.interval,
    timeout: readTimeout(primitive, operation),
    promoted: isPromoted(operation.op?.attributes.role),
    enabled: operation.enabled,
  }));
}

const listConstraints = ({ root }: Cib, kind: string): XmlElement[] =>
  select(root, 'configuration', 'constraints', `rsc_${kind}`);

const readTies = (cib: Cib, kind: string): Tie[] =>
  listConstraints(cib, kind).map(({ attributes }) => ({
    id: attributes.id ?? '',
    attributes: { ...attributes },
    withMaster: isPromoted(attributes['with-rsc-role']),
    score: readScore(attributes.score ?? '0'),
  }));

function readFollowers(cib: Cib, { id, parent }: Resource, colocations: Tie[]): Configuration['followers'] {
  const tied = colocations
    .filter(
      ({ withMaster, score, attributes }) =>
        withMaster && score > 0 && [id, parent.id].includes(attributes['with-rsc'] ?? ''),
    )
    .map(({ attributes }) => attributes.rsc);
  return listPrimitives(cib)
    .map(listLineage)
    .filter((lineage) => lineage.some((each) => tied.includes(idOf(each))))
    .map((lineage) => ({
      id: lineage.map(idOf)[0] ?? '',
      stickiness: readScore(readMeta(lineage, 'resource-stickiness') ?? '0'),
    }));
}

function readInvitations(cib: Cib): Configuration['invitations'] {
  const entries = listLocations(cib)
    .filter(({ attributes }) => isOptIn(cib) || attributes['resource-discovery'] === 'exclusive')
    .map((location) => {
      const scored = [location, ...listChildren(location)].filter(
        ({ attributes }) => readScore(attributes.score ?? '') > 0,
      );
      return [idOf(location), scored.map((each) => ({ name: each.name, id: idOf(each) }))] as const;
    });
  return Object.fromEntries(entries.filter(([, scored]) => scored.length > 0));
}

/** Only among the constraints on `lineages`, since another resource's may share a rule. */
function readRuleOwners(cib: Cib, lineages: string[][]): Configuration['ruleOwners'] {
  const ids = lineages.flatMap((lineage) => listClauses(cib, lineage)).map(({ id }) => id);
  return Object.fromEntries(
    listLocations(cib)
      .filter((location) => ids.includes(idOf(location)))
      .flatMap((location) => listChildren(location, 'rule').map((rule) => [idOf(rule), idOf(location)])),
  );
}

function listRivalledMeta({ root }: Cib): Configuration['rivalledMeta'] {
  return select(root, 'configuration', 'resources')
    .flatMap(descendants)
    .flatMap((owner) => {
      const pairs = select(owner, 'meta_attributes', 'nvpair');
      return pairs.flatMap((pair) => {
        const { name = '' } = pair.attributes;
        const isRivalled = pairs.some((other) => other !== pair && other.attributes.name === name);
        const prevails = isRivalled && findMeta([owner], name)?.origin === pair;
        return prevails ? { resource: idOf(owner), name, id: idOf(pair) } : [];
      });
    });
}

export function readConfiguration(cib: Cib, resource: Resource): Configuration {
  const [primitive, parent] = listPrimitives(cib)
    .filter((each) => idOf(each) === resource.id)
    .flatMap(listLineage);
  if (!primitive || !parent) throw new Error(`the CIB has no resource ${resource.id}`);
  const isSet = (owners: XmlElement[], name: string): boolean =>
    readBoolean(readMeta(owners, name) ?? '') === true;
  const inBundle = resource.parent.kind === 'bundle';
  // A clone sends the notifications, and its primitive may still decline them. A bundle goes by its primitive.
  const declines =
    readBoolean(readMeta([primitive], 'notify') ?? '') === false && !isSet([primitive, parent], 'notify');
  const silent = inBundle
    ? [isSet([primitive, parent], 'notify') ? [] : resource.id]
    : [isSet([parent], 'notify') ? [] : resource.parent.id, declines ? resource.id : []];
  const address = bareAddress(resource.parameters.master_ip ?? '');
  const vip = findVip(cib, address);
  const colocations = readTies(cib, 'colocation');
  const [container] = ['podman', 'docker'].flatMap((engine) => select(parent, engine));
  const vipIds = vip ? listLineage(vip).map(idOf) : [];
  const hosts = listHosts(cib, [resource.id, resource.parent.id]);
  const quorumPolicy = findProperties(cib).get('no-quorum-policy');
  return {
    ids: select(cib.root, 'configuration').flatMap(descendants).map(idOf),
    roles: { promoted: spellRole(cib, 'Promoted'), unpromoted: spellRole(cib, 'Unpromoted') },
    fencing: readFencing(cib),
    quorumIgnoredBy: quorumPolicy?.value.toLowerCase() === 'ignore' ? idOf(quorumPolicy.origin) : undefined,
    optIn: isOptIn(cib),
    hosts,
    uninvited: findUninvited(cib, primitive),
    vipUninvited: vip ? listUninvited(cib, vipIds).filter((node) => hosts.includes(node)) : [],
    invitations: readInvitations(cib),
    rivalledMeta: listRivalledMeta(cib),
    promotable: inBundle
      ? descendants(parent).some(
          ({ attributes }) => Number(attributes['promoted-max'] ?? attributes.masters) > 0,
        )
      : parent.name === 'master' || isSet([parent], 'promotable'),
    silent: silent.flat(),
    attributesOnHost: readMeta([primitive, parent], 'container-attribute-target') === 'host',
    actions: readActions(primitive),
    address,
    balanced: readBoolean(resource.parameters.listen_on_master_ip_only?.trim() ?? '') === false,
    vipIds,
    colocations,
    orders: readTies(cib, 'order'),
    sets: (['colocation', 'order'] as const).flatMap((kind) =>
      listConstraints(cib, kind).map((constraint) => ({
        id: idOf(constraint),
        kind,
        resources: select(constraint, 'resource_set', 'resource_ref').map(idOf),
      })),
    ),
    followers: readFollowers(cib, resource, colocations),
    ruleOwners: readRuleOwners(cib, [[resource.id, resource.parent.id], vipIds]),
    container: container && { engine: container.name, image: container.attributes.image ?? '' },
  };
}
