import { INFINITY } from '../../../schemas/observed';
import { type Cib, listChildren, selectConfigured } from './cib';
import { matchRule, type Situation } from './rules';
import { select, type XmlElement } from './xml';

// Parameters, meta attributes, cluster properties and node attributes, as Pacemaker reads them from their sets.

const FIRST_PROPERTIES = 'cib-bootstrap-options';

export function readScore(text: string): number {
  if (/INFINITY$/i.test(text)) return text.startsWith('-') ? -INFINITY : INFINITY;
  return Math.max(-INFINITY, Math.min(INFINITY, Number.parseInt(text, 10) || 0));
}

/** The resource, and then each group, clone or bundle around it. */
export function listLineage(resource: XmlElement): XmlElement[] {
  const { parent } = resource;
  const nested = parent && 'attributes' in parent && parent.name !== 'resources';
  return nested ? [resource, ...listLineage(parent)] : [resource];
}

/** The template that a primitive is made from, if any, and then the primitive. */
export function withTemplate(owner: XmlElement): XmlElement[] {
  const { template } = owner.attributes;
  const templates = template === undefined ? [] : selectConfigured(owner, 'resources', 'template');
  return [...templates.filter(({ attributes }) => attributes.id === template), owner];
}

/** Its `class`, `provider` and `type`. */
export const readAgent = (primitive: XmlElement): XmlElement['attributes'] =>
  (withTemplate(primitive)[0] ?? primitive).attributes;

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
  value: string;
  /** The nvpair that holds the value. */
  origin: XmlElement;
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
      else if (!pairs.has(name)) pairs.set(name, { value, origin });
    }
  }
  return pairs;
}

export const readValues = (sets: XmlElement[]): Map<string, string> =>
  new Map([...findPairs(sets)].map(([name, { value }]) => [name, value]));

/** The sets that apply, ranked. Those of an earlier owner prevail, whatever their scores. */
export const listSets = (owners: XmlElement[], kind: string, situation: Situation = {}): XmlElement[] =>
  owners.flatMap((owner) => rankSets(owner, kind)).filter((set) => matchSet(set, situation) !== false);

export const findProperties = ({ root }: Pick<Cib, 'root'>): Map<string, Pair> =>
  findPairs(listSets(select(root, 'configuration', 'crm_config'), 'cluster_property_set'));

export const readProperty = (cib: Pick<Cib, 'root'>, name: string): string | undefined =>
  findProperties(cib).get(name)?.value;

/** A meta attribute as the first of `owners` has it: its own, or else that of the next, or else the default. */
export function findMeta(owners: XmlElement[], name: string): Pair | undefined {
  const [resource] = owners;
  if (!resource) return undefined;
  const all = [...owners, ...selectConfigured(resource, 'rsc_defaults')];
  return findPairs(listSets(all, 'meta_attributes', { agent: readAgent(resource) })).get(name);
}

export const readMeta = (owners: XmlElement[], name: string): string | undefined =>
  findMeta(owners, name)?.value;

/** A resource also has the parameters of what is around it. Without `node`, no rule about a node holds. */
export const readParameters = (resource: XmlElement, node?: Situation): Record<string, string> =>
  Object.fromEntries(readValues(listSets(listLineage(resource), 'instance_attributes', node)));
