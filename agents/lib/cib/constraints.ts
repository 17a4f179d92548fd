import { select, type XmlElement } from '../system/xml';
import { type Change, deletion } from './changes';
import { type Cib, isPromoted, readScore } from './cib';
import { idOf, type Item, itemOf, listChildren, listConfigured } from './xml/tree';

/** What a location constraint does to a node is in `listClauses`. */
interface Location extends Item {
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

interface Colocation {
  id: string;
  /** Both are empty in one that is made of sets. */
  resource: string;
  withResource: string;
  /** Whether it runs with the master of `withResource`. */
  withMaster: boolean;
  score: number;
  /** The resources in its sets. */
  inSets: string[];
}

export const listColocations = (cib: Cib): Colocation[] =>
  listConfigured(cib, 'constraints', 'rsc_colocation').map((colocation) => {
    const { rsc = '', score = '0', ...attributes } = colocation.attributes;
    return {
      id: idOf(colocation),
      resource: rsc,
      withResource: attributes['with-rsc'] ?? '',
      withMaster: isPromoted(attributes['with-rsc-role']),
      score: readScore(score),
      inSets: listInSets(colocation),
    };
  });

interface Order {
  id: string;
  /** Both are empty in one that is made of sets. */
  first: string;
  then: string;
  firstAction: string;
  thenAction: string;
  mandatory: boolean;
  /** The resources in its sets. */
  inSets: string[];
}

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
