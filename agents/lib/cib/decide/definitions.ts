import { element, type Markup } from '../../system/decide/markup';

// What Baton adds to the CIB. A role is given as that CIB spells it, and a time as Pacemaker does.

/** A resource, a constraint or a part of one, which is not in the CIB yet. */
export type Definition = Markup;

type Pairs = Record<string, string>;

export const definePair = (id: string, name: string, value: string): Definition =>
  element('nvpair', { id, name, value });

export function defineSet(
  kind: 'instance_attributes' | 'meta_attributes' | 'cluster_property_set',
  id: string,
  pairs: Pairs,
  score?: string,
): Definition {
  const children = Object.entries(pairs).map(([name, value]) => definePair(`${id}-${name}`, name, value));
  return element(kind, { id, score }, ...children);
}

export interface OperationSettings {
  id: string;
  name: string;
  interval: string;
  timeout: string;
  role?: string;
  onFail?: string;
}

export const defineOperation = ({ onFail, ...settings }: OperationSettings): Definition =>
  element('op', { ...settings, 'on-fail': onFail });

export interface PrimitiveSettings {
  id: string;
  agent: { class: string; provider: string; type: string };
  parameters: Pairs;
  meta: Pairs;
  operations: OperationSettings[];
}

export const definePrimitive = ({ id, agent, parameters, meta, operations }: PrimitiveSettings): Definition =>
  element(
    'primitive',
    { id, ...agent },
    defineSet('instance_attributes', `${id}-instance_attributes`, parameters),
    defineSet('meta_attributes', `${id}-meta_attributes`, meta),
    element('operations', {}, ...operations.map(defineOperation)),
  );

export const defineClone = (id: string, primitive: Definition, meta: Pairs): Definition =>
  element('clone', { id }, primitive, defineSet('meta_attributes', `${id}-meta_attributes`, meta));

/** The id of the location constraint that lets `resource` run on `node` in an opt-in cluster. */
export const invitationId = (resource: string, node: string): string =>
  `${resource}-on-${node.replace(/[^\w.-]/g, '_')}`;

/** `wanted`, with a number after it if that id is taken. */
export function findFreeId(wanted: string, taken: string[]): string {
  let id = wanted;
  for (let count = 1; taken.includes(id); count++) id = `${wanted}-${count}`;
  return id;
}

export const defineLocation = (id: string, resource: string, node: string, score: string): Definition =>
  element('rsc_location', { id, rsc: resource, node, score });

/** `resource` runs where `clone` has the role `promoted`, and nowhere else. */
export const defineColocation = (id: string, resource: string, clone: string, promoted: string): Definition =>
  element('rsc_colocation', {
    id,
    rsc: resource,
    'with-rsc': clone,
    'with-rsc-role': promoted,
    score: 'INFINITY',
  });

/**
 * The colocation already keeps the VIP off a node that is not promoted, and Optional orders the two
 * whenever both move. Mandatory would also restart the VIP when a master is recovered in place.
 */
export const ORDER_KIND = 'Optional';

/** `resource` starts after `clone` is promoted, and stops before it is demoted. */
export const defineOrder = (id: string, resource: string, clone: string): Definition =>
  element('rsc_order', {
    id,
    first: clone,
    'first-action': 'promote',
    then: resource,
    'then-action': 'start',
    kind: ORDER_KIND,
  });
