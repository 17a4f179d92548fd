import type { XmlElement } from '../system/xml';
import type { Cib } from './cib';
import { readProperty } from './settings';
import { listNodeStates } from './status';
import { listSets, matchSet, rankSets, readValues } from './xml/attribute-sets';
import { UNKNOWN, type Value } from './xml/rules';
import { idOf, listConfigured, once, rootOf } from './xml/tree';

/** Wherever these are kept, they tell of the moment. */
const PASSING = /^(standby|maintenance|#is_dc|#health.*)$/;

/** A node of the configuration, and what a rule finds on it. */
export interface ConfiguredNode {
  id: string;
  name: string;
  /** `member`, `remote` or `ping`. */
  type: string;
  /** An attribute's value now. */
  attribute: (name: string) => string | undefined;
  /** Its value until someone changes the configuration. */
  lastingAttribute: (name: string) => Value;
}

function readBuiltIn(cib: Cib, node: XmlElement, siteName?: string): Map<string, string | undefined> {
  const { id, uname, type } = node.attributes;
  const cluster = readProperty(cib, 'cluster-name');
  return new Map([
    ['#uname', uname],
    ['#id', id],
    ['#kind', type === 'remote' ? 'remote' : 'cluster'],
    ['#is_dc', String(id === rootOf(cib).attributes['dc-uuid'])],
    ['#cluster-name', cluster],
    ['#site-name', siteName ?? cluster],
  ]);
}

function readNodes(cib: Cib): ConfiguredNode[] {
  const nodes = listConfigured(cib, 'nodes', 'node').map((node) => {
    const permanent = readValues(listSets([node], 'instance_attributes'));
    const timed = rankSets(node, 'instance_attributes').filter(
      (set) => matchSet(set, { lasting: true }) === undefined,
    );
    return {
      node,
      permanent: new Map([...readBuiltIn(cib, node, permanent.get('site-name')), ...permanent]),
      timed: readValues(timed),
      transient: listNodeStates(cib).find(({ id }) => id === idOf(node))?.attributes,
    };
  });
  // An offline node shows no transient attribute, so one that it lacks is known to be absent only if that
  // attribute is of the permanent kind: some node has it in the configuration, and none in the status.
  const isPermanent = (name: string): boolean =>
    nodes.some(({ permanent }) => permanent.has(name)) &&
    !nodes.some(({ transient }) => transient?.has(name));
  return nodes.map(({ node, permanent, timed, transient }) => ({
    id: idOf(node),
    name: node.attributes.uname ?? '',
    type: node.attributes.type ?? 'member',
    attribute: (name) => transient?.get(name) ?? permanent.get(name),
    lastingAttribute: (name) =>
      isPermanent(name) && !PASSING.test(name) && !timed.has(name) ? permanent.get(name) : UNKNOWN,
  }));
}

export const listNodes = once(readNodes);
