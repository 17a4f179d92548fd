import { listSets, matchSet, rankSets, readProperty, readValues } from './attribute-sets';
import type { Cib } from './cib';
import { UNKNOWN, type Value } from './rules';
import { readPairs, select, type XmlElement } from './xml';

/** Wherever these are kept, they tell of the moment. */
const PASSING = /^(standby|maintenance|#is_dc|#health.*)$/;

/** A node of the configuration, and what a rule finds on it. */
export interface ConfiguredNode {
  name: string;
  /** `member`, `remote` or `ping`. */
  type: string;
  /** An attribute's value now. */
  attribute: (name: string) => string | undefined;
  /** Its value until someone changes the configuration. */
  lastingAttribute: (name: string) => Value;
}

function readBuiltIn(
  cib: Cib,
  node: XmlElement,
  siteName: string | undefined,
): Map<string, string | undefined> {
  const { id, uname, type } = node.attributes;
  const cluster = readProperty(cib, 'cluster-name');
  return new Map([
    ['#uname', uname],
    ['#id', id],
    ['#kind', type === 'remote' ? 'remote' : 'cluster'],
    ['#is_dc', String(id === cib.root.attributes['dc-uuid'])],
    ['#cluster-name', cluster],
    ['#site-name', siteName ?? cluster],
  ]);
}

function readNodes(cib: Cib): ConfiguredNode[] {
  const states = select(cib.root, 'status', 'node_state');
  const nodes = select(cib.root, 'configuration', 'nodes', 'node').map((node) => {
    const state = states.find(({ attributes }) => attributes.id === node.attributes.id);
    const permanent = readValues(listSets([node], 'instance_attributes'));
    const timed = rankSets(node, 'instance_attributes').filter(
      (set) => matchSet(set, { lasting: true }) === undefined,
    );
    return {
      node,
      permanent: new Map([...readBuiltIn(cib, node, permanent.get('site-name')), ...permanent]),
      timed: readValues(timed),
      transient: state && readPairs(state, 'transient_attributes', 'instance_attributes'),
    };
  });
  // An offline node shows no transient attribute, so one that it lacks is known to be absent only if that
  // attribute is of the permanent kind: some node has it in the configuration, and none in the status.
  const isPermanent = (name: string): boolean =>
    nodes.some(({ permanent }) => permanent.has(name)) &&
    !nodes.some(({ transient }) => transient?.has(name));
  return nodes.map(({ node, permanent, timed, transient }) => ({
    name: node.attributes.uname ?? '',
    type: node.attributes.type ?? 'member',
    attribute: (name) => transient?.get(name) ?? permanent.get(name),
    lastingAttribute: (name) =>
      isPermanent(name) && !PASSING.test(name) && !timed.has(name) ? permanent.get(name) : UNKNOWN,
  }));
}

const known = new WeakMap<XmlElement, ConfiguredNode[]>();

export function listNodes(cib: Cib): ConfiguredNode[] {
  const nodes = known.get(cib.root) ?? readNodes(cib);
  known.set(cib.root, nodes);
  return nodes;
}
