const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN = 0x7b;
const CLOSE = 0x7d;
/** Of JSON's bare words and numbers, only `null` has this letter. */
const NULL = 0x6e;

export interface Piece {
  key: string;
  /** Counted from the first byte that was pushed. */
  start: number;
  end: number;
  /** How many objects it holds directly. */
  children: number;
  /** Empty unless texts are kept. */
  text: string;
}

/** Splits one JSON object, too large to parse, into those of its members that are objects themselves. A null is an empty piece. */
export class ObjectSplitter {
  private offset = 0;
  private depth = 0;
  private inString = false;
  private escaped = false;
  private piece = { key: '', start: 0, children: 0 };
  /** The part of a key or a text that came in earlier chunks. */
  private earlier: Buffer[] | undefined;

  constructor(private readonly keepsTexts: boolean) {}

  /** `take` is called as each member ends, so that no more than one is held. */
  push(chunk: Buffer, take: (piece: Piece) => void): void {
    let { depth, inString, escaped } = this;
    let from = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      if (escaped) escaped = false;
      else if (inString) {
        escaped = byte === BACKSLASH;
        inString = byte !== QUOTE;
        if (!inString && depth === 1) this.piece.key = this.finish(chunk, from, at);
      } else if (byte === QUOTE) {
        inString = true;
        if (depth === 1) [this.earlier, from] = [[], at + 1];
      } else if (byte === OPEN) {
        if (++depth === 3) this.piece.children++;
        if (depth !== 2) continue;
        this.piece = { key: this.piece.key, start: this.offset + at, children: 0 };
        if (this.keepsTexts) [this.earlier, from] = [[], at];
      } else if (byte === NULL && depth === 1) {
        take({ key: this.piece.key, start: this.offset + at, end: this.offset + at, children: 0, text: '' });
      } else if (byte === CLOSE && --depth === 1) {
        const { key, start, children } = this.piece;
        take({ key, start, end: this.offset + at + 1, children, text: this.finish(chunk, from, at + 1) });
      }
    }
    this.earlier?.push(Buffer.from(chunk.subarray(from)));
    this.offset += chunk.length;
    Object.assign(this, { depth, inString, escaped });
  }

  private finish(chunk: Buffer, from: number, to: number): string {
    const { earlier } = this;
    this.earlier = undefined;
    if (!earlier) return '';
    if (earlier.length === 0) return chunk.toString('utf8', from, to);
    return Buffer.concat([...earlier, chunk.subarray(from, to)]).toString();
  }
}
