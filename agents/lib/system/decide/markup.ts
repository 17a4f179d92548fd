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
