/** Text from other nodes may hold control characters, which a terminal would obey. */
export const stripControls = (text: string): string => text.replace(/[^\P{Cc}\n]/gu, ' ');

export function print(...lines: string[]): void {
  process.stdout.write(`${stripControls(lines.join('\n'))}\n`);
}

const CHUNK_CHARACTERS = 1 << 16;

/** For more than should be held at once. */
export async function printLines(lines: Iterable<string>): Promise<void> {
  const write = (text: string): Promise<unknown> =>
    new Promise((resolve) => process.stdout.write(stripControls(text), resolve));
  let chunk = '';
  for (const line of lines) {
    chunk += `${line}\n`;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    await write(chunk);
    chunk = '';
  }
  await write(chunk);
}

/** For people, where the standard output is JSON. */
export function printAside(...lines: string[]): void {
  process.stderr.write(`${stripControls(lines.join('\n'))}\n`);
}

/** What prints the words of a command that has `--json`. */
export const chooseSay = (json: boolean | undefined): typeof print => (json ? printAside : print);

export function warn(sentence: string): void {
  printAside(`baton: warning: ${sentence}`);
}

/** JSON escapes the first 32 control characters, and a terminal obeys the others too. */
const escapeControls = (json: string): string =>
  json.replace(/[\x7f-\x9f]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);

export const spellJson = (value: unknown): string => escapeControls(JSON.stringify(value, undefined, 2));

export function printJson(value: unknown): void {
  process.stdout.write(`${spellJson(value)}\n`);
}

export function printResult(json: boolean | undefined, value: unknown, format: () => string[]): void {
  if (json) printJson(value);
  else print(format().join('\n'));
}

export function printJsonLine(value: unknown): void {
  process.stdout.write(`${escapeControls(JSON.stringify(value))}\n`);
}

/** Lines up the cells of each column. The last is not padded, since a trimmed string keeps the whole alive. */
export function formatTable(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, cell.length)));
  return rows.map((row) =>
    row
      .map((cell, column) => (column === row.length - 1 ? cell : cell.padEnd(widths[column] ?? 0)))
      .join('  ')
      .trimEnd(),
  );
}
