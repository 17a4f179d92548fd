const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN = 0x7b;
const CLOSE = 0x7d;
const LONGEST_OUTLINE = 1 << 20;

/** Is given a member's text in pieces. `depth` counts the braces around a piece, its own included, from 1. */
export type Sink = (chunk: Buffer, start: number, end: number, depth: number) => void;

export interface Sifting {
  /** Called as a member that is an object begins. Without a sink, it is skipped. */
  open: (key: string) => Sink | undefined;
  /** Called as an outermost object ends, with its text, in which each of those members is empty. */
  end: (outline: string) => void;
}

/** Reads a stream of JSON objects that are too large to parse, and keeps nothing of their inner objects. */
export class Sieve {
  private depth = 0;
  private inString = false;
  private escaped = false;
  /** In Latin-1, since a chunk may end within a character. */
  private outline = '';
  private sink: Sink | undefined;

  constructor(private readonly sifting: Sifting) {}

  push(chunk: Buffer): void {
    let { inString, escaped } = this;
    let from = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      if (escaped) escaped = false;
      else if (inString) {
        escaped = byte === BACKSLASH;
        inString = byte !== QUOTE;
      } else if (byte === QUOTE) inString = true;
      else if (byte === OPEN) {
        this.take(chunk, from, at);
        from = at;
        if (++this.depth === 2) this.openMember();
      } else if (byte === CLOSE) {
        this.take(chunk, from, at + 1);
        from = at + 1;
        if (--this.depth === 0) this.endObject();
      }
    }
    this.take(chunk, from, chunk.length);
    Object.assign(this, { inString, escaped });
  }

  private take(chunk: Buffer, start: number, end: number): void {
    if (this.depth > 1) this.sink?.(chunk, start, end, this.depth - 1);
    else if (this.depth === 1) this.outline += chunk.toString('latin1', start, end);
    if (this.depth < 0 || this.outline.length > LONGEST_OUTLINE) throw new Error("this is not OVSDB's JSON");
  }

  private openMember(): void {
    this.sink = this.sifting.open(/"(\w+)"\s*:\s*$/.exec(this.outline.slice(-256))?.[1] ?? '');
    this.outline += '{}';
  }

  private endObject(): void {
    const { outline } = this;
    this.outline = '';
    this.sifting.end(Buffer.from(outline, 'latin1').toString());
  }
}
