import { select, type XmlElement } from '../system/xml';
import { type Change, deletion } from './changes';
import { type Cib, isPromoted, readScore } from './cib';
import type { Colocation, Order } from './decide/constraints';
import { idOf, type Item, itemOf, listChildren, listConfigured } from './xml/tree';

/** What a location constraint does to a node is in `listClauses`. */
export interface Location extends Item {
  /** Whether its resource runs only on the nodes that such constraints name. */
  exclusive: boolean;
  /** The ids of its rules. */
  rules: string[];
  /** The scores that it gives itself, and those of its rules and sets. */
  scores: { kind: string; id: string; score: number }[];
}

export const listLocations = (cib: Cib): Location[] =>
  listConfigured(cib, 'constraints', 'rsc_location').map((location) => ({
    ...itemOf(location),
    exclusive: location.attributes['resource-discovery'] === 'exclusive',
    rules: listChildren(location, 'rule').map(idOf),
    scores: [location, ...listChildren(location)].map((each) => ({
      kind: each.name,
      id: idOf(each),
      score: readScore(each.attributes.score ?? '0'),
    })),
  }));

const findLocation = (cib: Cib, id: string): XmlElement | undefined =>
  listConfigured(cib, 'constraints', 'rsc_location').find((location) => idOf(location) === id);

export const hasLocation = (cib: Cib, id: string): boolean => findLocation(cib, id) !== undefined;

/** No change if it is gone. */
export function deletingLocation(cib: Cib, id: string): Change[] {
  const location = findLocation(cib, id);
  return location ? [deletion(itemOf(location))] : [];
}

const listInSets = (constraint: XmlElement): string[] =>
  select(constraint, 'resource_set', 'resource_ref').map(idOf);

export const listColocations = (cib: Cib): Colocation[] =>
  listConfigured(cib, 'constraints', 'rsc_colocation').map((colocation) => {
    const {
      rsc = '',
      'with-rsc': withResource = '',
      'with-rsc-role': role,
      score = '0',
    } = colocation.attributes;
    return {
      id: idOf(colocation),
      resource: rsc,
      withResource,
      withMaster: isPromoted(role),
      score: readScore(score),
      inSets: listInSets(colocation),
    };
  });

export const listOrders = (cib: Cib): Order[] =>
  listConfigured(cib, 'constraints', 'rsc_order').map((order) => {
    const { first = '', then = '', 'first-action': firstAction = 'start', kind, score } = order.attributes;
    return {
      id: idOf(order),
      first,
      then,
      firstAction,
      thenAction: order.attributes['then-action'] ?? firstAction,
      mandatory: kind === undefined ? score !== '0' : kind === 'Mandatory',
      inSets: listInSets(order),
    };
  });
