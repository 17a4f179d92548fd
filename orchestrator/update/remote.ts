import { execa } from 'execa';
import { joinWords } from '../terminal/shell-words';

export interface Login {
  sshUser?: string;
  sudo?: boolean;
}

/** Seconds between TERM and KILL on the node. */
const GRACE = 5;
/** How long ssh may take to confirm that the command has ended. */
const LINGER = (GRACE + 10) * 1000;
const SSH_FAILED = 255;

/**
 * Runs on the node. The command arrives on stdin, up to a NUL, so it is in no argument list; its own
 * stdin is /dev/null. Stdin then stays open as a lifeline: when it closes, or after $1 seconds should
 * the network hide that, the command's session is ended.
 */
const SUPERVISOR = [
  `IFS= read -r -d '' text || exit 125`,
  `BATON_COMMAND=$text setsid bash -c 'eval "unset BATON_COMMAND; $BATON_COMMAND"' </dev/null & job=$!`,
  `signal() { kill -"$1" -- -"$job" $(ps -o pid= -s "$job"); } 2>/dev/null`,
  `end() { signal TERM; for _ in {1..${GRACE * 10}}; do signal 0 || break; sleep 0.1; done; signal KILL; exit 124; }`,
  'trap end TERM HUP',
  '{ read -r -t "$1"; kill -TERM $$; } <&0 >/dev/null 2>&1 & lifeline=$!',
  'wait "$job"; status=$?',
  'kill "$lifeline"',
  'exit "$status"',
].join('; ');

export function superviseCommand(timeout: number): string[] {
  return ['bash', '-c', SUPERVISOR, 'baton-update', String(Math.ceil(timeout / 1000) + GRACE)];
}

export type Outcome =
  | { kind: 'succeeded' }
  /** `confirmed` is false if the node never said that the command had ended. */
  | { kind: 'timed-out' | 'interrupted'; confirmed: boolean }
  | { kind: 'failed'; why: string };

export interface RemoteCommand {
  command: string;
  timeout: number;
  signal?: AbortSignal;
  write: (output: Buffer) => void;
}

/** `argv` must end up running `superviseCommand`. */
export async function runSupervised(
  argv: string[],
  { command, timeout, signal, write }: RemoteCommand,
): Promise<Outcome> {
  const [program = '', ...args] = argv;
  // Detached, so that Ctrl-C leaves ssh alive to confirm that the command has ended.
  const child = execa(program, args, { detached: true, reject: false, buffer: false });
  child.stdout.on('data', write);
  child.stderr.on('data', write);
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
  };
}

export function runRemote(node: string, { sshUser, sudo }: Login, remote: RemoteCommand): Promise<Outcome> {
  const options = ['BatchMode=yes', 'ConnectTimeout=10', 'ServerAliveInterval=15'].flatMap((option) => [
    '-o',
    option,
  ]);
  const line = joinWords([...(sudo ? ['sudo', '-n', '--'] : []), ...superviseCommand(remote.timeout)]);
  return runSupervised(
    ['ssh', '-T', ...options, ...(sshUser ? ['-l', sshUser] : []), '--', node, line],
    remote,
  );
}

/** Runs nothing on `node` in just the way that the command would run. Gives what went wrong, if anything. */
export async function tryLogin(node: string, login: Login): Promise<string | undefined> {
  let said = '';
  const write = (output: Buffer): void => void (said = (said + output.toString()).slice(-1000));
  const outcome = await runRemote(node, login, { command: 'true', timeout: 30_000, write });
  if (outcome.kind === 'succeeded') return undefined;
  return said.trim().split('\n').at(-1) || (outcome.kind === 'failed' ? outcome.why : 'no answer');
}
