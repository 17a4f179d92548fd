import { INFINITY } from '../../../../schemas/observed';
import { select, type XmlElement } from '../../system/xml';
import { readScore } from '../cib';
import { matchRule, type Situation } from './rules';
import { idOf, listChildren, selectConfigured } from './tree';

// Parameters, meta attributes, cluster properties and node attributes, as Pacemaker reads them from their sets.

const FIRST_PROPERTIES = 'cib-bootstrap-options';

/** The template that a primitive is made from, if any, and then the primitive. */
export function withTemplate(owner: XmlElement): XmlElement[] {
  const { template } = owner.attributes;
  const templates = template === undefined ? [] : selectConfigured(owner, 'resources', 'template');
  return [...templates.filter(({ attributes }) => attributes.id === template), owner];
}

/** The one that prevails first. Of sets with one score that is the last, although Pacemaker's manual says the first. */
export function rankSets(owner: XmlElement, kind: string): XmlElement[] {
  const weigh = ({ attributes: { id, score = '0' } }: XmlElement): number =>
    id === FIRST_PROPERTIES ? INFINITY + 1 : readScore(score);
  return withTemplate(owner)
    .flatMap((each) => listChildren(each, kind))
    .reverse()
    .sort((a, b) => weigh(b) - weigh(a));
}

/** Undefined where it may or may not apply. */
export function matchSet(set: XmlElement, situation: Situation): boolean | undefined {
  const [rule] = listChildren(set, 'rule');
  return rule ? matchRule(rule, situation) : true;
}

export interface Pair {
  /** Of the nvpair that holds the value. */
  id: string;
  value: string;
}

/** By name, the pair that prevails. `sets` are ranked. */
export function findPairs(sets: XmlElement[]): Map<string, Pair> {
  const pairs = new Map<string, Pair>();
  for (const set of sets) {
    const written = select(set, 'nvpair');
    for (const [at, origin] of listChildren(set, 'nvpair').entries()) {
      // A reference may give the value another name.
      const { name = origin.attributes.name } = written[at]?.attributes ?? {};
      const { value } = origin.attributes;
      if (name === undefined || value === undefined) continue;
      if (value.toLowerCase() === '#default') pairs.delete(name);
      else if (!pairs.has(name)) pairs.set(name, { id: idOf(origin), value });
    }
  }
  return pairs;
}

export const readValues = (sets: XmlElement[]): Map<string, string> =>
  new Map([...findPairs(sets)].map(([name, { value }]) => [name, value]));

/** The sets that apply, ranked. Those of an earlier owner prevail, whatever their scores. */
export const listSets = (owners: XmlElement[], kind: string, situation: Situation = {}): XmlElement[] =>
  owners.flatMap((owner) => rankSets(owner, kind)).filter((set) => matchSet(set, situation) !== false);
