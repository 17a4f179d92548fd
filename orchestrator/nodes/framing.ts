import { buildLoginLine, type Login } from './ssh';
import type { ToolCall } from './tool-call';

// A login's rc files may print before and after what Baton runs, and a forced command may run in its place. So both
// outputs begin with a mark, and an output without one is no answer.

export const MARK = 'baton-begins';
const END_MARK = 'baton-ends';
const LONGEST_PREAMBLE = 64 * 1024;

const BEGIN = `echo ${MARK}; echo ${MARK} >&2`;
const PREPARE = `PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin; export PATH; ${BEGIN}`;
const RUN = `${PREPARE}; exec "$@"`;
const RUN_ON_CIB = `${PREPARE}; file=$(mktemp) || exit; trap 'rm -f "$file"' EXIT; trap exit HUP PIPE TERM; cat >"$file" && CIB_file=$file "$@"`;

/** What the login shell is given. The tool is ended there too, so that no write lands long after it was given up. */
export function buildCallLine({ tool, args, env = {}, cib, timeout }: ToolCall, login: Login): string {
  return buildLoginLine(login, [
    ...['sh', '-c', cib === undefined ? RUN : RUN_ON_CIB, 'baton'],
    ...['timeout', '-s', 'KILL', String(Math.ceil(timeout / 1000) + 1)],
    ...['env', ...Object.entries(env).map(([name, value]) => `${name}=${value}`), tool, ...args],
  ]);
}

/** Marks the end of the script's output too, if it succeeds. */
export const frameScript = (script: string): string => `${BEGIN}; (\n${script}\n) && echo ${END_MARK}`;

/** All of `output` if it has no mark. */
export function afterMark(output: string): string {
  const mark = new RegExp(`${MARK}(\n|$)`).exec(output);
  return mark ? output.slice(mark.index + mark[0].length) : output;
}

/** What a script in `frameScript` printed. Undefined unless both marks came. */
export function betweenMarks(output: string): string | undefined {
  const rest = afterMark(output);
  const end = rest.lastIndexOf(END_MARK);
  return output.includes(MARK) && end >= 0 ? rest.slice(0, end).replace(/(?<!\n)\n+$/, '') : undefined;
}

/** `afterMark` for an output of any length, a chunk at a time. */
export class MarkFilter {
  private preamble: Buffer | undefined = Buffer.alloc(0);

  get hasBegun(): boolean {
    return this.preamble === undefined;
  }

  pass(chunk: Buffer): Buffer | undefined {
    if (!this.preamble) return chunk;
    const heard = Buffer.concat([this.preamble.subarray(-LONGEST_PREAMBLE), chunk]);
    const at = heard.indexOf(`${MARK}\n`);
    this.preamble = at < 0 ? heard : undefined;
    return at < 0 ? undefined : heard.subarray(at + MARK.length + 1);
  }
}
