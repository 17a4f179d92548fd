import { element, type Markup, select, type XmlElement } from '../../../agents/lib/cib/xml';
import { type Cib, creation, deletion, descendants } from '../../backends/pacemaker/cib';
import { findVip, idOf, type Resource } from '../../backends/pacemaker/resource';
import { HOLD_PREFIX, listConfigured } from './edits';

// While Pacemaker probes anew it takes the resource for stopped, and would stop whatever needs it.

const RESOURCES = ['primitive', 'group', 'clone', 'master', 'bundle'];

const withParts = (top: XmlElement): XmlElement[] =>
  [top, ...descendants(top)].filter(({ name }) => RESOURCES.includes(name));

/** Each constraint as the ids that are needed, and the ids that need them. In a set, any may be either. */
function listDependencies({ root }: Cib): { needed: string[]; needing: string[] }[] {
  const tags = select(root, 'configuration', 'tags', 'tag');
  const expand = (ids: (string | undefined)[]): string[] =>
    ids.flatMap((id = '') => {
      const tag = tags.find((each) => idOf(each) === id);
      return tag ? select(tag, 'obj_ref').map(idOf) : id;
    });
  return ['rsc_colocation', 'rsc_order']
    .flatMap((kind) => select(root, 'configuration', 'constraints', kind))
    .map((constraint) => {
      const { rsc, 'with-rsc': beside, first, then } = constraint.attributes;
      const inSets = select(constraint, 'resource_set', 'resource_ref').map(idOf);
      return { needed: expand([beside ?? first, ...inSets]), needing: expand([rsc ?? then, ...inSets]) };
    });
}

/** The clone, the VIP and all that depends on either, as the top-level resources that hold them. */
export function listHeld(cib: Cib, { parent, parameters }: Resource): XmlElement[] {
  const tops = RESOURCES.flatMap((kind) => select(cib.root, 'configuration', 'resources', kind));
  const holding = (ids: string[]): XmlElement[] =>
    tops.filter((top) => withParts(top).some((part) => ids.includes(idOf(part))));
  const vip = findVip(cib, parameters.master_ip ?? '');
  const dependencies = listDependencies(cib).map(({ needed, needing }) => ({
    needed: holding(needed),
    needing: holding(needing),
  }));
  // A set goes on to the members that are added while it is gone through.
  const held = new Set([...holding([parent.id]), ...holding(vip ? [idOf(vip)] : [])]);
  for (const top of held) {
    for (const { needing } of dependencies.filter(({ needed }) => needed.includes(top)))
      for (const each of needing) held.add(each);
  }
  return [...held];
}

const stemOf = ({ id }: Resource): string => `${HOLD_PREFIX}${id}.`;

const listHolds = (cib: Cib, resource: Resource): XmlElement[] =>
  listConfigured(cib).filter(
    (set) => set.name === 'meta_attributes' && idOf(set).startsWith(stemOf(resource)),
  );

export const isHeld = (cib: Cib, resource: Resource): boolean => listHolds(cib, resource).length > 0;

/** Sets of adoption's own, which outrank the operator's and leave them as they are. A part outranks its parent. */
export function holding(cib: Cib, resource: Resource): Markup[] {
  const present = listHolds(cib, resource).map(idOf);
  return listHeld(cib, resource)
    .flatMap(withParts)
    .flatMap((part) => {
      const id = `${stemOf(resource)}${idOf(part)}`;
      const pair = element('nvpair', { id: `${id}-maintenance`, name: 'maintenance', value: 'true' });
      return present.includes(id)
        ? []
        : creation(part, element('meta_attributes', { id, score: 'INFINITY' }, pair));
    });
}

export const releasing = (cib: Cib, resource: Resource): Markup[] => listHolds(cib, resource).map(deletion);

/** What Pacemaker restarts whenever any member starts, and so when the backups come back. */
export function listRestarted({ root }: Cib, { parent }: Resource): string[] {
  return select(root, 'configuration', 'constraints', 'rsc_order')
    .map(({ attributes }) => attributes)
    .filter((it) => it.first === parent.id && (it['first-action'] ?? 'start') === 'start')
    .filter(({ kind, score }) => (kind ?? (score === '0' ? 'Optional' : 'Mandatory')) === 'Mandatory')
    .flatMap(({ then }) => then ?? []);
}
