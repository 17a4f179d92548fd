import { parseXml, XmlElement } from '@rgrove/parse-xml';
import { messageOf } from './errors';

export type { XmlElement };

/** Strict: cut-off XML is an error, never a smaller document. `what` names it in the error. */
export function readXml(text: string, what: string): XmlElement {
  try {
    const { root } = parseXml(text);
    if (root) return root;
    throw new Error('it is empty');
  } catch (error) {
    throw new Error(`cannot read ${what}: ${messageOf(error).split('\n')[0] ?? ''}`, { cause: error });
  }
}

/** The elements at a path of names below `parent`. */
export function select(parent: XmlElement, ...path: string[]): XmlElement[] {
  return path.reduce(
    (parents, name) =>
      parents.flatMap(({ children }) =>
        children.filter((child): child is XmlElement => child instanceof XmlElement && child.name === name),
      ),
    [parent],
  );
}

/** XML that is safe to embed. Only `element` makes it. */
export interface Markup {
  readonly xml: string;
}

const escape = (text: string): string =>
  text.replace(/[&<>"\n\r\t]/g, (found) => `&#${found.charCodeAt(0)};`);

/** Builds an element. Attribute values and string children stay text; undefined attributes are left out. */
export function element(
  name: string,
  attributes: Record<string, string | number | undefined> = {},
  ...children: (Markup | string)[]
): Markup {
  const pairs = Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : [` ${key}="${escape(String(value))}"`],
  );
  const body = children
    .map((child) => (typeof child === 'string' ? escape(child) : `\n${child.xml}`))
    .join('');
  return { xml: body ? `<${name}${pairs.join('')}>${body}</${name}>` : `<${name}${pairs.join('')}/>` };
}

/** An XPath expression for `text`. XPath has no escapes, so quotes are spliced in. */
export function xpathText(text: string): string {
  return text.includes('"') ? `concat("${text.replaceAll('"', `",'"',"`)}")` : `"${text}"`;
}

/** Every element below `parent`, in document order. */
export function descendants(parent: XmlElement): XmlElement[] {
  return parent.children.flatMap((child) => ('attributes' in child ? [child, ...descendants(child)] : []));
}
