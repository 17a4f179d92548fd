import { execa } from 'execa';
import { describeEnd, Tail } from '../core/terminal/last-lines';
import { afterMark, betweenMarks, frameScript, MARK } from './framing';
import { SSH_FAILED } from './ssh';

/** Seconds between TERM and KILL on the node. */
const GRACE = 5;
/** How long ssh may take to confirm that the command has ended. */
const LINGER = (GRACE + 10) * 1000;
/** How the supervisor, or the command, ends when its node is shutting down. */
const SHUT_DOWN = [124, 129, 137, 143];

/**
 * Runs on the node. The command arrives on stdin, up to a NUL, so it is in no argument list; its own
 * stdin is /dev/null. Stdin then stays open as a lifeline: when it closes, or after $1 seconds should
 * the network hide that, the command's session is ended. Meanwhile it holds a lock on the first folder that
 * exists among its other arguments, so that a resumed update waits for the command of one that died.
 */
const SUPERVISOR = [
  `IFS= read -r -d '' text || exit 125`,
  'for lock in "${@:2}"; do [ -d "$lock" ] && break; done',
  'if [ $# -gt 1 ] && [ -d "$lock" ]; then exec 9<"$lock"; until flock -w 0.2 9; do read -r -t 0.1; [ $? -gt 128 ] || exit 124; done; fi',
  `BATON_COMMAND=$text setsid bash -c 'eval "unset BATON_COMMAND; $BATON_COMMAND"' </dev/null 9<&- & job=$!`,
  `signal() { kill -"$1" -- -"$job" $(ps -o pid= -s "$job"); } 2>/dev/null`,
  `end() { signal TERM; SECONDS=0; while ((SECONDS < ${GRACE})) && signal 0; do sleep 0.1; done; signal KILL; exit 124; }`,
  'trap end TERM HUP',
  '{ read -r -t "$1"; kill -TERM $$; } <&0 >/dev/null 2>&1 9<&- & lifeline=$!',
  'wait "$job"; status=$?',
  'kill "$lifeline"',
  'exit "$status"',
].join('; ');

export function superviseCommand(timeout: number, ...locks: string[]): string[] {
  return ['bash', '-c', SUPERVISOR, 'baton-update', String(Math.ceil(timeout / 1000) + GRACE), ...locks];
}

export type Outcome =
  | { kind: 'succeeded' }
  /** `confirmed` is false if the node never said that the command had ended. */
  | { kind: 'timed-out' | 'interrupted'; confirmed: boolean }
  /** `cutOff` if it ended as it would when its node goes down. */
  | { kind: 'failed'; why: string; exitCode?: number; cutOff?: boolean };

export interface RemoteCommand {
  command: string;
  timeout: number;
  signal?: AbortSignal;
  write: (output: Buffer, stream: 'stdout' | 'stderr') => void;
}

/** `argv` must end up running `superviseCommand`. */
export async function runSupervised(
  argv: string[],
  { command, timeout, signal, write }: RemoteCommand,
): Promise<Outcome> {
  if (signal?.aborted) return { kind: 'interrupted', confirmed: true };
  const [program = '', ...args] = argv;
  // Detached, so that Ctrl-C leaves ssh alive to confirm that the command has ended.
  const child = execa(program, args, { detached: true, reject: false, buffer: false });
  child.stdout.on('data', (output: Buffer) => write(output, 'stdout'));
  child.stderr.on('data', (output: Buffer) => write(output, 'stderr'));
  child.stdin.write(`${command}\0`);

  let ended: 'timed-out' | 'interrupted' | undefined;
  const timers = [setTimeout(() => end('timed-out'), timeout)];
  function end(why: typeof ended): void {
    ended ??= why;
    child.stdin.end();
    timers.push(setTimeout(() => child.kill(), LINGER));
  }
  const interrupt = (): void => end('interrupted');
  signal?.addEventListener('abort', interrupt);
  const { exitCode, code } = await child;
  signal?.removeEventListener('abort', interrupt);
  timers.forEach(clearTimeout);

  if (exitCode === 0) return { kind: 'succeeded' };
  if (ended) return { kind: ended, confirmed: exitCode !== undefined && exitCode !== SSH_FAILED };
  if (code === 'ENOENT') return { kind: 'failed', why: `${program} is not installed` };
  const hint = exitCode === SSH_FAILED ? ', which is also how ssh says that it lost the node' : '';
  return {
    kind: 'failed',
    why: exitCode === undefined ? `${program} was killed` : `exit ${exitCode}${hint}`,
    exitCode,
    ...(exitCode === SSH_FAILED || SHUT_DOWN.includes(exitCode ?? 0) ? { cutOff: true } : {}),
  };
}

/** In MiB. It has room for a system's whole bundle of authorities, for each database. */
const LONGEST_ANSWER = 8;

export interface NoAnswer {
  /** The last lines and the exit status. The caller names the node. */
  error: string;
  exitCode?: number;
  /** False if the login, or sudo, never got as far as the script. */
  began: boolean;
}

export type Answer = { said: string } | NoAnswer;

/** `argv` must end up running `superviseCommand`. */
export async function askSupervised(argv: string[], script: string, timeout: number): Promise<Answer> {
  const chunks: Buffer[] = [];
  const complaints = new Tail();
  const flood = new AbortController();
  let bytes = 0;
  function write(output: Buffer, stream: string): void {
    if (stream === 'stderr') complaints.add(output);
    else if ((bytes += output.length) > LONGEST_ANSWER << 20) flood.abort();
    else chunks.push(output);
  }
  const command = frameScript(script);
  const outcome = await runSupervised(argv, { command, timeout, signal: flood.signal, write });
  const heard = Buffer.concat(chunks).toString();
  const began = heard.includes(MARK);
  if (flood.signal.aborted) return { error: `its answer is longer than ${LONGEST_ANSWER} MiB`, began };

  const said = betweenMarks(heard);
  if (outcome.kind === 'succeeded' && said !== undefined) return { said };
  const last = afterMark(complaints.text).trim() || afterMark(heard);
  if (outcome.kind === 'succeeded') return { error: describeEnd('exit 0, with no answer', last), began };
  if (outcome.kind !== 'failed') return { error: describeEnd('it did not answer in time', last), began };
  const { exitCode, why } = outcome;
  return { error: describeEnd(exitCode === undefined ? why : `exit ${exitCode}`, last), exitCode, began };
}
