import { readBoolean } from '../../../schemas/parameter';
import { select, type XmlElement } from '../system/xml';
import { type Cib, readScore } from './cib';
import { findPairs, listSets, type Pair, rankSets, readValues, withTemplate } from './xml/attribute-sets';
import type { Agent, Situation } from './xml/rules';
import { ELEMENT, idOf, type Item, itemOf, listConfigured, once, selectConfigured } from './xml/tree';

const KINDS = ['primitive', 'group', 'clone', 'master', 'bundle'] as const;

export interface ConfiguredResource extends Item {
  /** `master` is the old form of a promotable clone. */
  kind: (typeof KINDS)[number];
  /** What a primitive names itself. One that is made from a template names none: see `readAgent`. */
  provider?: string;
  type?: string;
  /** The group, clone or bundle around it. */
  parent?: ConfiguredResource;
}

function readParts(owner: XmlElement, parent?: ConfiguredResource): ConfiguredResource[] {
  return owner.children.flatMap((child) => {
    if (!('attributes' in child)) return [];
    const kind = KINDS.find((each) => each === child.name);
    if (!kind) return [];
    const { provider, type } = child.attributes;
    const resource = { ...itemOf(child), kind, provider, type, parent };
    return [resource, ...readParts(child, resource)];
  });
}

/** In the order of the CIB, each before its parts. */
export const listAllResources = once((cib) =>
  listConfigured(cib, 'resources').flatMap((section) => readParts(section)),
);

export const listPrimitives = (cib: Cib): ConfiguredResource[] =>
  listAllResources(cib).filter(({ kind }) => kind === 'primitive');

export const findById = (cib: Cib, id: string): ConfiguredResource | undefined =>
  listAllResources(cib).find((resource) => resource.id === id);

export function requirePrimitive(cib: Cib, id: string): ConfiguredResource {
  const primitive = listPrimitives(cib).find((each) => each.id === id);
  if (!primitive) throw new Error(`the CIB has no resource ${id}`);
  return primitive;
}

/** Clones first, then bundles. `parent` is the one or the other. */
export const listCloned = (cib: Cib): (ConfiguredResource & { parent: ConfiguredResource })[] =>
  ['clone', 'master', 'bundle'].flatMap((kind) =>
    listPrimitives(cib).flatMap(({ parent, ...primitive }) =>
      parent?.kind === kind ? { ...primitive, parent } : [],
    ),
  );

/** The resource, and then each group, clone or bundle around it. */
export const listLineage = (resource: ConfiguredResource | undefined): ConfiguredResource[] =>
  resource ? [resource, ...listLineage(resource.parent)] : [];

export const listLineageIds = (resource: ConfiguredResource | undefined): string[] =>
  listLineage(resource).map(({ id }) => id);

/** The resource `id`, and all that is in it. */
export const listParts = (cib: Cib, id: string): ConfiguredResource[] =>
  listAllResources(cib).filter((resource) => listLineageIds(resource).includes(id));

/** A primitive's own, or its template's. */
export function readAgent({ [ELEMENT]: primitive }: ConfiguredResource): Agent {
  const [{ attributes } = primitive] = withTemplate(primitive);
  return { class: attributes.class, provider: attributes.provider, type: attributes.type };
}

/** A meta attribute as the first of `owners` has it: its own, or else that of the next, or else the default. */
export function findMeta(owners: ConfiguredResource[], name: string): Pair | undefined {
  const [resource] = owners;
  if (!resource) return undefined;
  const all = [
    ...owners.map((each) => each[ELEMENT]),
    ...selectConfigured(resource[ELEMENT], 'rsc_defaults'),
  ];
  return findPairs(listSets(all, 'meta_attributes', { agent: readAgent(resource) })).get(name);
}

export const readMeta = (owners: ConfiguredResource[], name: string): string | undefined =>
  findMeta(owners, name)?.value;

/** Undefined unless it is set to true or to false. */
export const readFlag = (owners: ConfiguredResource[], name: string): boolean | undefined =>
  readBoolean(readMeta(owners, name));

export const readStickiness = (resource: ConfiguredResource): number =>
  readScore(readMeta(listLineage(resource), 'resource-stickiness') ?? '0');

/** A resource also has the parameters of what is around it. Without `node`, no rule about a node holds. */
export function readParameters(
  resource: ConfiguredResource,
  node?: Pick<Situation, 'attribute'>,
): Record<string, string> {
  const owners = listLineage(resource).map((each) => each[ELEMENT]);
  return Object.fromEntries(readValues(listSets(owners, 'instance_attributes', node)));
}

export const hasParameterRules = (resource: ConfiguredResource): boolean =>
  rankSets(resource[ELEMENT], 'instance_attributes').some((set) => select(set, 'rule').length > 0);

/** By each tag's id, the ids that it stands for. */
export const readTags = (cib: Cib): Map<string, string[]> =>
  new Map(listConfigured(cib, 'tags', 'tag').map((tag) => [idOf(tag), select(tag, 'obj_ref').map(idOf)]));
