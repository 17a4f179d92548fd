// The few man(7) macros that Baton's pages use. Whatever is passed in stays text.
import { BATON_VERSION } from '../../../agents/lib/system/version';

const SPECIAL: Record<string, string> = {
  '\\': '\\e',
  // As they are, these would be typeset as characters that a shell does not know.
  '-': '\\-',
  "'": '\\(aq',
  '"': '\\(dq',
  '`': '\\(ga',
  '~': '\\(ti',
  '^': '\\(ha',
};

export function escape(text: string): string {
  const nameOf = (character: string): string =>
    `\\[u${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}]`;
  return text
    .replace(/[\\'"`~^-]|\P{ASCII}/gu, (character) => SPECIAL[character] ?? nameOf(character))
    .replace(/^\./gm, '\\&.');
}

export const asSentence = (text: string): string =>
  `${text.charAt(0).toUpperCase()}${text.slice(1)}${text.endsWith('.') ? '' : '.'}`;

export const section = (title: string): string => `.SH "${escape(title)}"`;
export const subsection = (title: string): string => `.SS "${escape(title)}"`;
export const paragraph = (text: string): string => `.PP\n${escape(text)}`;
export const item = (term: string, text: string): string => `.TP\n.B "${escape(term)}"\n${escape(text)}`;
export const verbatim = (text: string): string => `.PP\n.EX\n${escape(text)}\n.EE`;

/** `pages` are such as `pcs(8)`. */
export const seeAlso = (pages: string[]): string[] => [section('SEE ALSO'), escape(pages.join(', '))];

export function formatPage(
  head: { name: string; manual: number; summary: string; date: string },
  body: string[],
): string {
  const lines = [
    `.TH "${escape(head.name.toUpperCase())}" ${head.manual} ${head.date} "Baton ${escape(BATON_VERSION)}" "Baton Manual"`,
    // Neither hyphenated nor justified, so that an option can be searched for and copied.
    '.nr HY 0',
    '.nh',
    '.ad l',
    section('NAME'),
    escape(`${head.name} - ${head.summary}`),
    ...body,
  ];
  return `${lines.join('\n').replace(/^(\.S[HS] .*)\n\.PP$/gm, '$1')}\n`;
}
