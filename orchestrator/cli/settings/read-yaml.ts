import {
  Composer,
  type CST,
  type Document,
  type ErrorCode,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type ParsedNode,
  Parser,
} from 'yaml';
import { type Mistake, SettingsError, spellPath } from './mistakes';

const LIMITS = { depth: 16, aliases: 32, values: 1000 };

const TAB = 'a tab is used to indent; use spaces';
const TAB_FOR_COLON = 'a tab follows the key; use a colon and a space';
const FENCE = "this is Markdown's fence; remove the line";
const QUOTE_IT = 'put the whole value in quotes, or on the lines after a |';
const INDENTATION = `the indentation is wrong, or a value holds ": "; line the keys up, or ${QUOTE_IT}`;

/** The library's own messages quote the text, which may be a secret. */
const SYNTAX: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: TAB,
  BAD_INDENT: 'the indentation is wrong, or a bracket is not closed',
  BLOCK_AS_IMPLICIT_KEY: INDENTATION,
  MULTILINE_IMPLICIT_KEY: 'a key needs a colon and a space after it, and must line up with the others',
  MISSING_CHAR: 'something is missing: a closing quote, a comma, or a colon and a space after a key',
  BAD_DQ_ESCAPE: 'a backslash in double quotes is an escape; use single quotes',
  BAD_SCALAR_START: `a value cannot begin with this character; ${QUOTE_IT}`,
};

/** For lines that are known to be wrong: a command may well have tabs. Whatever else seems wrong follows from these. */
function refuseTabs(file: string, text: string, isWrong: (line: number) => boolean): void {
  const mistakes = text.split('\n').flatMap((content, index) => {
    const why = /^ *\t/.test(content) ? TAB : /^ *[\w-]+\t+[^\t:]/.test(content) ? TAB_FOR_COLON : undefined;
    return why && isWrong(index + 1) ? { line: index + 1, why } : [];
  });
  if (mistakes.length > 0) throw new SettingsError(file, mistakes);
}

export interface Tree {
  /** Maps, lists and texts: no scalar is taken for a number or a boolean. A key without a value is undefined. */
  value: unknown;
  lineOf: (path: string[]) => number | undefined;
  mistakes: Mistake[];
}

/** The limits are checked as the text is read, before anything recurses into it. */
function* readTokens(file: string, text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  const refuse = (why: string): Error =>
    new SettingsError(file, [{ line: lines.linePos(parser.offset).line, why }]);
  let aliases = 0;
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > LIMITS.depth + 2) throw refuse(`it is nested more than ${LIMITS.depth} deep`);
    if (/^\*\S+$/.test(lexeme) && ++aliases > LIMITS.aliases)
      throw refuse(`it has more than ${LIMITS.aliases} aliases`);
  }
  yield* parser.end();
}

function compose(file: string, text: string, lines: LineCounter): Document.Parsed | undefined {
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, merge: false });
  const [document, ...more] = composer.compose(readTokens(file, text, lines), true, text.length);
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  const mistakes = new Map<number, string>();
  const errors = [document, ...more].flatMap((each) => each?.errors ?? []);
  const spans = errors.map(({ pos: [from, to] }) => [lineAt(from), lineAt(Math.max(from, to - 1))] as const);
  refuseTabs(file, text, (line) => spans.some(([first, last]) => line >= first && line <= last));
  for (const { code, pos } of errors) {
    const line = lineAt(Math.min(pos[0], text.trimEnd().length));
    if (!mistakes.has(line))
      mistakes.set(
        line,
        (text.startsWith('```', lines.lineStarts[line - 1]) ? FENCE : SYNTAX[code]) ??
          `this is not valid YAML; check the indentation, or ${QUOTE_IT}`,
      );
  }
  const second = more.find(({ contents }) => !isBlank(contents));
  if (second) mistakes.set(lineAt(second.range[0]), 'a second document begins here; the file holds only one');
  if (mistakes.size === 0) return document;
  throw new SettingsError(
    file,
    [...mistakes].map(([line, why]) => ({ line, why })),
  );
}

const isBlank = (node: ParsedNode | null): boolean =>
  node === null || (isScalar(node) && node.type === 'PLAIN' && /^(|~|null|Null|NULL)$/.test(node.source));

/** Throws if the text is no YAML, or is past a limit. */
export function readYaml(file: string, text: string): Tree {
  const lines = new LineCounter();
  const document = compose(file, text, lines);
  const keyLines = new Map<string, number>();
  const mistakes: Mistake[] = [];
  const lineOf = (node: ParsedNode): number => lines.linePos(node.range[0]).line;
  let values = 0;

  function read(node: ParsedNode | null, path: string[], depth: number): unknown {
    if (!node || !document) return undefined;
    const line = lineOf(node);
    const complain = (why: string): unknown =>
      void mistakes.push({ line, why: `${spellPath(path) || 'the file'} ${why}` });
    if (++values > LIMITS.values || depth > LIMITS.depth) {
      const why = `with its aliases written out, it has more than ${LIMITS.values} values or ${LIMITS.depth} levels`;
      throw new SettingsError(file, [{ line, why }]);
    }
    // YAML would drop the first word of `! grep -q failed FILE`, and so turn its meaning round.
    if (node.tag !== undefined && !node.tag.startsWith('tag:yaml.org,2002:'))
      return complain(`begins with !, which YAML takes for a tag; ${QUOTE_IT}`);
    if (node.tag?.endsWith(':binary')) return complain('cannot be binary');
    if (isAlias(node)) {
      const target = node.resolve(document) as ParsedNode | undefined;
      return target
        ? read(target, path, depth + 1)
        : complain(`begins with *, but names no anchor; ${QUOTE_IT}`);
    }
    if (isSeq(node)) return node.items.map((item) => read(item, path, depth + 1));
    // Without its colon, the only key of the file or of a section is a text to YAML.
    if (isScalar(node) && path.length < 2) refuseTabs(file, text, (at) => at === line);
    if (!isMap(node)) return isBlank(node) ? undefined : node.source;
    const entries = new Map<string, { line: number; value: unknown }>();
    for (const { key, value } of node.items) {
      const name = isScalar(key) ? key.source : '?';
      const below = [...path, name];
      const earlier = entries.get(name);
      if (earlier)
        mistakes.push({
          line: lineOf(key),
          why: `${spellPath(below)} is already on line ${earlier.line}; keep one`,
        });
      else entries.set(name, { line: lineOf(key), value: read(value, below, depth + 1) });
      keyLines.set(JSON.stringify(below), earlier?.line ?? lineOf(key));
    }
    return Object.fromEntries([...entries].map(([name, { value }]) => [name, value]));
  }

  const root = document?.contents ?? null;
  const value = read(root, [], 0);
  return {
    value,
    mistakes,
    lineOf: (path) => keyLines.get(JSON.stringify(path)) ?? (root ? lineOf(root) : undefined),
  };
}
