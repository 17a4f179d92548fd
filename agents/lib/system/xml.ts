import { parseXml, XmlElement } from '@rgrove/parse-xml';
import { messageOf } from './errors';

export { element, type Markup } from './decide/markup';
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

/** An XPath expression for `text`. XPath has no escapes, so quotes are spliced in. */
export function xpathText(text: string): string {
  return text.includes('"') ? `concat("${text.replaceAll('"', `",'"',"`)}")` : `"${text}"`;
}

/** Every element below `parent`, in document order. */
export function descendants(parent: XmlElement): XmlElement[] {
  return parent.children.flatMap((child) => ('attributes' in child ? [child, ...descendants(child)] : []));
}
