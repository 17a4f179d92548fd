/** Text from other nodes may hold control characters, which a terminal would obey. */
export const tame = (text: string): string => text.replace(/[^\P{Cc}\n]/gu, ' ');

export function print(...lines: string[]): void {
  process.stdout.write(`${tame(lines.join('\n'))}\n`);
}

/** For people, where the standard output is JSON. */
export function printAside(...lines: string[]): void {
  process.stderr.write(`${tame(lines.join('\n'))}\n`);
}

export function warn(sentence: string): void {
  process.stderr.write(`baton: warning: ${tame(sentence)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, undefined, 2)}\n`);
}

/** Lines up the cells of each column. */
export function formatTable(rows: string[][]): string[] {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(width(column)))
      .join('  ')
      .trimEnd(),
  );
}
