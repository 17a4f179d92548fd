import { descendants, element, type Markup, select, type XmlElement } from './xml';

export interface Cib {
  text: string;
  root: XmlElement;
}

/** A CIB older than schema 3.7 knows only Master and Slave. */
export function spellRole({ root }: Cib, role: 'Promoted' | 'Unpromoted'): string {
  const [, major, minor] = /^pacemaker-(\d+)\.(\d+)/.exec(root.attributes['validate-with'] ?? '') ?? [];
  const old = Number(major) < 3 || (Number(major) === 3 && Number(minor) < 7);
  return old ? { Promoted: 'Master', Unpromoted: 'Slave' }[role] : role;
}

export const isPromoted = (role: string | undefined): boolean => /^(promoted|master)$/i.test(role ?? '');

export function sectionOf({ root }: Cib, name: string): XmlElement {
  const [section] = select(root, 'configuration', name);
  if (!section) throw new Error(`the CIB has no ${name}`);
  return section;
}

/** The elements at `path` in the configuration of the CIB that holds `anywhere`. */
export function selectConfigured(anywhere: XmlElement, ...path: string[]): XmlElement[] {
  const root = anywhere.document?.root;
  return root ? select(root, 'configuration', ...path) : [];
}

/** The child elements, or those of one name, with each `id-ref` replaced by what it refers to. */
export function listChildren(parent: XmlElement, name?: string): XmlElement[] {
  const children =
    name === undefined ? parent.children.filter((child) => 'attributes' in child) : select(parent, name);
  return children.map((child) => {
    const id = child.attributes['id-ref'];
    const all = id === undefined ? [] : selectConfigured(parent).flatMap(descendants);
    return all.find((other) => other.name === child.name && other.attributes.id === id) ?? child;
  });
}

/** A primitive, or a group, clone or bundle. */
export const findById = ({ root }: Cib, id: string): XmlElement | undefined =>
  select(root, 'configuration', 'resources')
    .flatMap(descendants)
    .find(({ attributes }) => attributes.id === id);

/** Number by number. One that is missing is 0. */
export function compareVersions(a: string, b: string): number {
  const [left = [], right = []] = [a, b].map((text) =>
    text.split('.').map((part) => parseInt(part, 10) || 0),
  );
  const steps = [...left, ...right].map((_, at) => (left[at] ?? 0) - (right[at] ?? 0));
  return steps.find(Boolean) ?? 0;
}

/** Whether the DC, which judges the CIB that holds `anywhere`, runs Pacemaker 2.1.8 or later. */
export function hasNewRules(anywhere: XmlElement): boolean {
  return compareVersions(anywhere.document?.root?.attributes.crm_feature_set ?? '', '3.19.5') >= 0;
}

/** Where an element is, as a patch spells it. An id holds no quote. */
function pathOf(target: XmlElement): string {
  const { id } = target.attributes;
  const step = `/${target.name}${id === undefined ? '' : `[@id='${id}']`}`;
  return target.parent && 'attributes' in target.parent ? pathOf(target.parent) + step : step;
}

/** `after` counts the elements that the same patch has already added to `parent`. */
export function creation(parent: XmlElement, markup: Markup, after = 0): Markup {
  const position = parent.children.filter((child) => 'attributes' in child).length + after;
  return element('change', { operation: 'create', path: pathOf(parent), position }, markup);
}

export function deletion(target: XmlElement): Markup {
  return element('change', { operation: 'delete', path: pathOf(target) });
}

export function newAttribute(target: XmlElement, name: string, value: string): Markup {
  return element(
    'change',
    { operation: 'modify', path: pathOf(target) },
    element('change-list', {}, element('change-attr', { name, operation: 'set', value })),
    element('change-result', {}, element(target.name, { ...target.attributes, [name]: value })),
  );
}

export const newValue = (pair: XmlElement, value: string): Markup => newAttribute(pair, 'value', value);

/** Pacemaker applies it only if the CIB, status included, is still `seen`. */
export function buildPatch(seen: Cib, changes: Markup[]): Markup {
  const { admin_epoch = '0', epoch = '0', num_updates = '0' } = seen.root.attributes;
  const version = element(
    'version',
    {},
    element('source', { admin_epoch, epoch, num_updates }),
    element('target', { admin_epoch, epoch: Number(epoch) + 1, num_updates: 0 }),
  );
  return element('diff', { format: 2 }, version, ...changes);
}
