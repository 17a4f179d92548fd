import { select, type XmlElement } from '../system/xml';
import { addition, type Change, creation, deletion, modification } from './changes';
import type { Cib } from './cib';
import { definePair, defineSet } from './decide/definitions';
import { listAllResources } from './resources';
import { findPairs, listSets, matchSet, type Pair } from './xml/attribute-sets';
import { ELEMENT, idOf, type Item, itemOf, listConfigured, once, rootOf } from './xml/tree';

export type { Pair };

/** By name, the cluster property that prevails. */
export const readProperties = once((cib): ReadonlyMap<string, Pair> =>
  findPairs(listSets(listConfigured(cib, 'crm_config'), 'cluster_property_set')),
);

export const readProperty = (cib: Cib, name: string): string | undefined =>
  readProperties(cib).get(name)?.value;

/** A set of name/value pairs as it is written, whether they prevail or not. References are not followed. */
export interface PairSet extends Item {
  /** The resource's id or the node's name. */
  owner: string;
  /** False if its rule does not hold. */
  mayApply: boolean;
  pairs: (Item & { name: string; value: string })[];
}

/** `defaults` and `resource` are meta attributes, and `reboot` a node's transient attributes. */
type Scope = 'cluster' | 'defaults' | 'resource' | 'node' | 'reboot';

/** What has such sets, and the path to them. */
const SCOPES: Record<Scope, [listOwners: (cib: Cib) => XmlElement[], ...path: string[]]> = {
  cluster: [(cib) => listConfigured(cib, 'crm_config'), 'cluster_property_set'],
  defaults: [(cib) => listConfigured(cib, 'rsc_defaults'), 'meta_attributes'],
  resource: [(cib) => listAllResources(cib).map((each) => each[ELEMENT]), 'meta_attributes'],
  node: [(cib) => listConfigured(cib, 'nodes', 'node'), 'instance_attributes'],
  reboot: [
    (cib) => select(rootOf(cib), 'status', 'node_state'),
    'transient_attributes',
    'instance_attributes',
  ],
};

export function listPairSets(cib: Cib, scope: Scope): PairSet[] {
  const [listOwners, ...path] = SCOPES[scope];
  return listOwners(cib).flatMap((owner) =>
    select(owner, ...path).map((set) => ({
      ...itemOf(set),
      owner: owner.attributes.uname ?? idOf(owner),
      mayApply: matchSet(set, {}) !== false,
      pairs: select(set, 'nvpair').map((pair) => {
        const { name = '', value = '' } = pair.attributes;
        return { ...itemOf(pair), name, value };
      }),
    })),
  );
}

/** Removes a pair from the set `setId`, and the set with its last pair. */
export function removingPair(cib: Cib, scope: Scope, setId: string, name: string): Change[] {
  const set = listPairSets(cib, scope).find(({ id }) => id === setId);
  const pair = set?.pairs.find((each) => each.name === name);
  return set && pair ? [deletion(set.pairs.length === 1 ? set : pair)] : [];
}

/** The change that gives a property `value` in the set `setId`. Undefined removes it. */
export function settingProperty(cib: Cib, setId: string, name: string, value: string | undefined): Change[] {
  if (value === undefined) return removingPair(cib, 'cluster', setId, name);
  const set = listPairSets(cib, 'cluster').find(({ id }) => id === setId);
  const pair = set?.pairs.find((each) => each.name === name);
  if (pair) return pair.value === value ? [] : [modification(pair, 'value', value)];
  if (set) return [creation(set, definePair(`${setId}-${name}`, name, value))];
  return [addition(cib, 'crm_config', defineSet('cluster_property_set', setId, { [name]: value }))];
}
