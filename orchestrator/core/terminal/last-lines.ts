import { stripVTControlCharacters } from 'node:util';

const KEPT_BYTES = 16_384;
const LONGEST_LINE = 1000;

/** A progress meter ends its lines with CR. */
export const lastLines = (output: string, count: number): string[] =>
  stripVTControlCharacters(output.slice(-KEPT_BYTES))
    .split(/[\r\n]/)
    .map((line) => line.trimEnd())
    .filter(Boolean)
    .slice(-count)
    .map((line) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line));

/** A failure in one line. `how` is such as `exit 1`. */
export function describeEnd(how: string, output: string): string {
  const said = lastLines(output, 5).map((line) => line.trimStart());
  return said.length > 0 ? `${said.join('; ')} (${how})` : how;
}

/** The end of an output of any length. It is for showing a failure: no answer may be read from it. */
export class Tail {
  private kept = Buffer.alloc(0);

  add(chunk: Buffer): void {
    this.kept = Buffer.concat([this.kept, chunk]).subarray(-KEPT_BYTES);
  }

  get text(): string {
    return this.kept.toString();
  }
}
