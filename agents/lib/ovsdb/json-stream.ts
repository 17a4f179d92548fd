const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN = 0x7b;
const CLOSE = 0x7d;
const SPACE = 0x20;
/** Of JSON's bare words and numbers, only `null` has this letter. */
const NULL = 0x6e;
const LONGEST_KEY = 256;
const LONGEST_OUTLINE = 1 << 20;
const EMPTY = Buffer.from('{}');

/** A `path` is the keys that lead from an outermost object to an inner one. It changes after the call. */
export interface JsonVisitor {
  /** The longest path to follow. An object that lies deeper is just text of the one around it. */
  depth: number;
  /** A piece of an inner object's own text, braces included. */
  text?: (path: readonly string[], chunk: Buffer, start: number, end: number) => void;
  /** An inner object has ended, or a null, which is empty. Bytes count from the first that was pushed. */
  member?: (path: readonly string[], start: number, end: number) => void;
  /** An outermost object has ended. In its text, the inner objects that were followed are empty. */
  end?: (outline: string) => void;
}

/** Where the string that goes on at `start` ends. Past the chunk's end by one if its last byte begins an escape. */
function findQuote(chunk: Buffer, start: number): number {
  let at = start;
  for (const { length } = chunk; at < length; at++) {
    const byte = chunk[at];
    if (byte === QUOTE) break;
    if (byte === BACKSLASH) at++;
  }
  return at;
}

/** Finds the objects in a stream of JSON objects, which may be too large to parse. It holds on to no chunk. */
export class JsonScanner {
  private offset = 0;
  private braces = 0;
  private inString = false;
  private escaped = false;
  /** The last string. OVSDB's names and UUIDs are ASCII, with no escapes. */
  private key = '';
  private readonly path: string[] = [];
  private readonly starts: number[] = [];
  private readonly outline: Buffer[] = [];
  private outlineBytes = 0;

  constructor(
    private readonly visitor: JsonVisitor,
    private readonly complaint = "this is not OVSDB's JSON",
  ) {}

  get isInObject(): boolean {
    return this.braces > 0;
  }

  push(chunk: Buffer): void {
    const { depth } = this.visitor;
    let { braces, inString } = this;
    let [from, keyFrom] = [0, 0];
    let at = this.escaped ? 1 : 0;
    for (; at < chunk.length; at++) {
      const byte = chunk[at] ?? 0;
      if (inString) {
        at = findQuote(chunk, at);
        if (at >= chunk.length) break;
        inString = false;
        if (braces <= depth) this.addToKey(chunk, keyFrom, at);
      } else if (byte === OPEN) {
        if (braces++ > depth) continue;
        if (braces > 1) this.enter(chunk, from, at);
        from = at;
      } else if (braces === 0) {
        if (byte > SPACE) throw new Error(this.complaint);
      } else if (byte === QUOTE) {
        inString = true;
        this.key = '';
        keyFrom = at + 1;
      } else if (byte === CLOSE) {
        if (--braces > depth) continue;
        this.leave(chunk, from, at + 1);
        from = at + 1;
      } else if (byte === NULL && braces <= depth)
        this.visitor.member?.([...this.path, this.key], this.offset + at, this.offset + at);
    }
    if (inString && braces <= depth) this.addToKey(chunk, keyFrom, chunk.length);
    if (braces > 0) this.take(chunk, from, chunk.length);
    this.offset += chunk.length;
    Object.assign(this, { braces, inString, escaped: at > chunk.length });
  }

  private addToKey(chunk: Buffer, start: number, end: number): void {
    this.key += chunk.toString('latin1', start, Math.min(end, start + LONGEST_KEY - this.key.length));
  }

  private take(chunk: Buffer, start: number, end: number): void {
    if (this.path.length > 0) {
      this.visitor.text?.(this.path, chunk, start, end);
      return;
    }
    if (!this.visitor.end) return;
    this.outline.push(Buffer.from(chunk.subarray(start, end)));
    this.outlineBytes += end - start;
    if (this.visitor.depth > 0 && this.outlineBytes > LONGEST_OUTLINE) throw new Error(this.complaint);
  }

  private enter(chunk: Buffer, from: number, at: number): void {
    this.take(chunk, from, at);
    if (this.path.length === 0 && this.visitor.end) this.outline.push(EMPTY);
    this.path.push(this.key);
    this.starts.push(this.offset + at);
  }

  private leave(chunk: Buffer, from: number, end: number): void {
    this.take(chunk, from, end);
    const start = this.starts.pop();
    if (start === undefined) {
      this.outlineBytes = 0;
      this.visitor.end?.(Buffer.concat(this.outline.splice(0)).toString());
    } else {
      this.visitor.member?.(this.path, start, this.offset + end);
      this.path.pop();
    }
  }
}

/** Splits RFC 7047's unframed stream of JSON objects into one text each. */
export class JsonStream {
  private readonly texts: string[] = [];
  private readonly scanner = new JsonScanner(
    { depth: 0, end: (text) => this.texts.push(text) },
    'the answer is not JSON-RPC',
  );

  get isInObject(): boolean {
    return this.scanner.isInObject;
  }

  push(chunk: Buffer): string[] {
    this.scanner.push(chunk);
    return this.texts.splice(0);
  }
}
