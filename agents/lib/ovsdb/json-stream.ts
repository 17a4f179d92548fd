const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN = 0x7b;
const CLOSE = 0x7d;
const SPACE = 0x20;

/** Splits RFC 7047's unframed stream of JSON objects into one text each. */
export class JsonStream {
  private pieces: Buffer[] = [];
  private depth = 0;
  private inString = false;
  private escaped = false;

  get isInObject(): boolean {
    return this.depth > 0;
  }

  push(chunk: Buffer): string[] {
    const texts: string[] = [];
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] ?? 0;
      if (this.escaped) this.escaped = false;
      else if (this.inString) {
        this.escaped = byte === BACKSLASH;
        this.inString = byte !== QUOTE;
      } else if (byte === OPEN) this.depth++;
      else if (this.depth === 0) {
        if (byte > SPACE) throw new Error('the answer is not JSON-RPC');
      } else if (byte === QUOTE) this.inString = true;
      else if (byte === CLOSE && --this.depth === 0) {
        texts.push(Buffer.concat([...this.pieces, chunk.subarray(start, at + 1)]).toString());
        this.pieces = [];
        start = at + 1;
      }
    }
    if (this.depth > 0) this.pieces.push(chunk.subarray(start));
    return texts;
  }
}
