import { newAttribute } from '../../../agents/lib/cib/cib';
import { element, type Markup, select, type XmlElement } from '../../../agents/lib/cib/xml';
import type { Undo } from '../../../schemas/adoption';
import { type Cib, creation, deletion, descendants } from '../../backends/pacemaker/cib';
import { idOf } from '../../backends/pacemaker/resource';

export const listConfigured = ({ root }: Cib): XmlElement[] =>
  select(root, 'configuration').flatMap(descendants);

/** Gathers the changes of one patch, and what would undo them. */
export class Edits {
  readonly changes: Markup[] = [];
  readonly undo: Undo = { added: [], changed: [] };
  private readonly ids: Set<string>;
  private readonly parents: XmlElement[] = [];

  constructor(cib: Cib) {
    this.ids = new Set(listConfigured(cib).map(idOf));
  }

  /** `wanted`, with a number after it if that id is taken. */
  newId(wanted: string): string {
    let id = wanted;
    for (let count = 1; this.ids.has(id); count++) id = `${wanted}-${count}`;
    this.ids.add(id);
    this.undo.added.push(id);
    return id;
  }

  add(parent: XmlElement, markup: Markup): void {
    this.changes.push(creation(parent, markup, this.parents.filter((each) => each === parent).length));
    this.parents.push(parent);
  }

  set(target: XmlElement, attribute: string, now: string): void {
    const was = target.attributes[attribute];
    if (was === now) return;
    this.changes.push(newAttribute(target, attribute, now));
    this.undo.changed.push({ id: idOf(target), attribute, was, now });
  }

  /** It is made anew without the attribute, so one that has children is left as it is. */
  unset(target: XmlElement, attribute: string): void {
    const { parent } = target;
    if (!parent || !('attributes' in parent) || descendants(target).length > 0) return;
    this.remove(target);
    this.add(parent, element(target.name, { ...target.attributes, [attribute]: undefined }));
  }

  remove(target: XmlElement): void {
    this.changes.push(deletion(target));
  }

  /** Sets nvpairs of `owner` wherever they are, or else where pcs looks for them. Undefined removes one. */
  setPairs(owner: XmlElement, kind: string, pairs: Record<string, string | undefined>): void {
    const sets = select(owner, kind).filter((set) => !idOf(set).startsWith(HOLD_PREFIX));
    const plain = sets.find((set) => select(set, 'rule').length === 0 && idOf(set) !== '');
    const stem = plain ? idOf(plain) : `${idOf(owner)}-${kind}`;
    const fresh = Object.entries(pairs).flatMap(([name, value]) => {
      const present = sets
        .flatMap((set) => select(set, 'nvpair'))
        .filter((it) => it.attributes.name === name);
      for (const pair of present) {
        if (value === undefined) this.remove(pair);
        else this.set(pair, 'value', value);
      }
      const isNew = present.length === 0 && value !== undefined;
      return isNew ? [element('nvpair', { id: this.newId(`${stem}-${name}`), name, value })] : [];
    });
    if (plain) for (const pair of fresh) this.add(plain, pair);
    else if (fresh.length > 0) this.add(owner, element(kind, { id: this.newId(stem) }, ...fresh));
  }
}

/** Begins the id of each set with which adoption keeps a resource in maintenance. */
export const HOLD_PREFIX = 'baton-adopting-';
