import type { Parked } from '../../../schemas/migration';
import { descendants, element, readXml, select, type XmlElement } from '../system/xml';
import { addition, type Change } from './changes';
import { type Cib, listIds } from './cib';
import { definePair, type Definition } from './decide/definitions';
import { copyElement, ELEMENT, idOf, type Item, itemOf, listConfigured, parentOf } from './xml/tree';

// Taking resources out of the CIB with all that refers to them, and putting them back as they were.

interface Ties {
  /** Their location constraints. */
  own: Item[];
  /** The constraints that tie them to each other, or to their partners. */
  shared: Item[];
  /** The ids of whatever else refers to them, and would be left dangling. */
  foreign: string[];
}

const SIDES: Record<string, string[]> = {
  rsc_location: ['rsc'],
  rsc_colocation: ['rsc', 'with-rsc'],
  rsc_order: ['first', 'then'],
};

const withDescendants = (source: XmlElement): XmlElement[] => [source, ...descendants(source)];
const listChildElements = (parent: XmlElement): XmlElement[] =>
  parent.children.filter((child) => 'attributes' in child);
const copy = (source: XmlElement): Definition => copyElement(source, () => ({}));
const readParked = ({ xml }: Parked): XmlElement => readXml(xml, 'what a migration has parked');

export function findTies(cib: Cib, resources: Item[], partners: string[]): Ties {
  const inside = resources.flatMap((resource) => withDescendants(resource[ELEMENT]));
  const ids = inside.map(idOf).filter(Boolean);
  const refers = (each: XmlElement): boolean =>
    !inside.includes(each) &&
    Object.entries(each.attributes).some(
      ([name, text]) => !['name', 'value'].includes(name) && ids.includes(text),
    );
  const ties: Ties = { own: [], shared: [], foreign: [] };
  for (const part of listConfigured(cib).flatMap(listChildElements).flatMap(listChildElements)) {
    if (!withDescendants(part).some(refers)) continue;
    const sides = SIDES[part.name]?.map((side) => part.attributes[side] ?? '');
    if (!sides?.every((id) => ids.includes(id) || partners.includes(id))) ties.foreign.push(idOf(part));
    else (sides.length === 1 ? ties.own : ties.shared).push(itemOf(part));
  }
  return ties;
}

export function park({ [ELEMENT]: source }: Item): Parked {
  return {
    section: parentOf(source)?.name === 'constraints' ? 'constraints' : 'resources',
    xml: copy(source).xml,
  };
}

export const idOfParked = (parked: Parked): string => idOf(readParked(parked));

/** Adds those that the CIB lacks. */
export function unparking(cib: Cib, parked: Parked[]): Change[] {
  const taken = listIds(cib);
  return parked.flatMap((each) =>
    taken.includes(idOfParked(each)) ? [] : addition(cib, each.section, copy(readParked(each))),
  );
}

/** With one parameter of the primitive `id` set, where pcs looks for it. */
export function withParameter(parked: Parked, id: string, name: string, value: string): Parked {
  const root = readParked(parked);
  const sets = withDescendants(root)
    .filter((each) => each.name === 'primitive' && idOf(each) === id)
    .flatMap((primitive) => select(primitive, 'instance_attributes'));
  const home = sets.find((set) => idOf(set) !== '' && select(set, 'rule').length === 0);
  function rebuild(source: XmlElement): Definition {
    const kept = listChildElements(source).filter(
      (child) => !sets.includes(source) || child.attributes.name !== name,
    );
    const added = source === home ? [definePair(`${idOf(home)}-${name}`, name, value)] : [];
    return element(source.name, source.attributes, ...kept.map(rebuild), ...added);
  }
  return { ...parked, xml: rebuild(root).xml };
}

/** Keeps `resource` off every node, whichever are added. */
export const defineBan = (id: string, resource: string): Definition =>
  element(
    'rsc_location',
    { id, rsc: resource },
    element(
      'rule',
      { id: `${id}_rule`, score: '-INFINITY' },
      element('expression', { id: `${id}_node`, attribute: '#uname', operation: 'defined' }),
    ),
  );

/** `resource` runs where `first` does, and starts after it. */
export const defineColocatedAfter = (resource: string, first: string): Definition[] => [
  element('rsc_colocation', {
    id: `${resource}-with-vip`,
    rsc: resource,
    'with-rsc': first,
    score: 'INFINITY',
  }),
  element('rsc_order', { id: `${resource}-after-vip`, first, then: resource }),
];
