import { descendants, element, type Markup, readXml, select, type XmlElement } from '../../system/xml';

// The CIB as XML. This folder is lib/cib's own: everyone else gets typed data from the readers beside it.

/** The key under which an item keeps the element that it was read from. */
export const ELEMENT = Symbol('element');

/** Something in the CIB, which can be asked about further, or changed. */
export interface Item {
  id: string;
  readonly [ELEMENT]: XmlElement;
}

interface Document {
  readonly text: string;
}

export const idOf = ({ attributes }: XmlElement): string => attributes.id ?? '';

export const itemOf = (source: XmlElement): Item => ({ id: idOf(source), [ELEMENT]: source });

export const parentOf = ({ parent }: XmlElement): XmlElement | undefined =>
  parent && 'attributes' in parent ? parent : undefined;

/** `read` runs when it is first asked about a CIB, and never again for that one. */
export function once<T, Rest extends unknown[]>(
  read: (cib: Document, ...rest: Rest) => T,
): (cib: Document, ...rest: Rest) => T {
  const known = new WeakMap<Document, T>();
  return (cib, ...rest) => {
    const value = known.get(cib) ?? read(cib, ...rest);
    known.set(cib, value);
    return value;
  };
}

export const rootOf = once(({ text }, what?: string) => readXml(text, what ?? 'the CIB'));

/** The elements at `path` in the configuration. */
export const listConfigured = (cib: Document, ...path: string[]): XmlElement[] =>
  select(rootOf(cib), 'configuration', ...path);

export function sectionOf(cib: Document, name: string): XmlElement {
  const [section] = listConfigured(cib, name);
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

/** A deep copy. `amend` gives, for each element that has an id, the attributes that differ: at least a new id. */
export function copyElement(
  source: XmlElement,
  amend: (original: XmlElement) => Record<string, string | undefined>,
): Markup {
  const attributes = { ...source.attributes, ...(idOf(source) !== '' && amend(source)) };
  const children = source.children.filter((child) => 'attributes' in child);
  return element(source.name, attributes, ...children.map((child) => copyElement(child, amend)));
}

/** The resources and templates whose operations are an `id-ref` to `list`. */
export const listSharers = (list: XmlElement): XmlElement[] =>
  selectConfigured(list, 'resources')
    .flatMap(descendants)
    .filter((owner) =>
      select(owner, 'operations').some(({ attributes }) => attributes['id-ref'] === idOf(list)),
    );
