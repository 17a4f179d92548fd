export const code = (text) => `\`${text}\``;

export const codes = (texts) => texts.map(code).join(', ');

/** A first word with a digit is a name, such as n1, and keeps its case. */
export const sentence = (text) =>
  text.replace(/^.(?!\S*\d)/, (first) => first.toUpperCase()).replace(/([^.])$/, '$1.');

/** Markdown has no table without rows, so that gives no block. */
export function table(headings, rows) {
  if (rows.length === 0) return '';
  return [headings, headings.map(() => '-'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
}

/** Sets the options that a help text names in code. */
export const markOptions = (text) => text.replace(/(?<![\w`-])--[a-z][a-z-]*/g, code);
