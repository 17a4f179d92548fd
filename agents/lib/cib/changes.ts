import { element, type Markup, type XmlElement } from '../system/xml';
import type { Cib } from './cib';
import type { Definition } from './decide/definitions';
import { ELEMENT, type Item, itemOf, parentOf, rootOf, sectionOf } from './xml/tree';

/** One part of a patch, which is made together with the others or not at all. */
export interface Change {
  readonly operation: 'create' | 'delete' | 'modify';
  /** For a creation, the parent. */
  readonly [ELEMENT]: XmlElement;
  readonly body: Markup[];
}

export type Section = 'crm_config' | 'resources' | 'constraints';

/** Adds it as the last part of `parent`. */
export const creation = (parent: Item, definition: Definition): Change => ({
  operation: 'create',
  [ELEMENT]: parent[ELEMENT],
  body: [definition],
});

export const addition = (cib: Cib, section: Section, definition: Definition): Change =>
  creation(itemOf(sectionOf(cib, section)), definition);

export const deletion = (item: Item): Change => ({ operation: 'delete', [ELEMENT]: item[ELEMENT], body: [] });

export function modification({ [ELEMENT]: target }: Item, name: string, value: string): Change {
  const body = [
    element('change-list', {}, element('change-attr', { name, operation: 'set', value })),
    element('change-result', {}, element(target.name, { ...target.attributes, [name]: value })),
  ];
  return { operation: 'modify', [ELEMENT]: target, body };
}

/** Where an element is, as a patch spells it. An id holds no quote. */
function pathOf(target: XmlElement): string {
  const [parent, { id }] = [parentOf(target), target.attributes];
  return `${parent ? pathOf(parent) : ''}/${target.name}${id === undefined ? '' : `[@id='${id}']`}`;
}

/** Pacemaker applies it only if the CIB, status included, is still `seen`. */
export function formatPatch(seen: Cib, changes: Change[]): string {
  const { admin_epoch = '0', epoch = '0', num_updates = '0' } = rootOf(seen).attributes;
  const version = element(
    'version',
    {},
    element('source', { admin_epoch, epoch, num_updates }),
    element('target', { admin_epoch, epoch: Number(epoch) + 1, num_updates: 0 }),
  );
  const listTargets = (operation: Change['operation'], among: Change[]): XmlElement[] =>
    among.filter((change) => change.operation === operation).map((change) => change[ELEMENT]);
  // Pacemaker deletes before it creates.
  const deleted = listTargets('delete', changes);
  const findEnd = (parent: XmlElement, at: number): number =>
    parent.children.filter((child) => 'attributes' in child && !deleted.includes(child)).length +
    listTargets('create', changes.slice(0, at)).filter((other) => other === parent).length;
  const steps = changes.map(({ operation, [ELEMENT]: target, body }, at) => {
    const position = operation === 'create' ? findEnd(target, at) : undefined;
    return element('change', { operation, path: pathOf(target), position }, ...body);
  });
  return element('diff', { format: 2 }, version, ...steps).xml;
}
