import type { Readable } from 'node:stream';
import { execa, type Result } from 'execa';
import { readIfThere } from '../../agents/lib/system/files';
import { signal } from '../../agents/lib/system/processes';
import { readRecord, valueOf } from '../../schemas/record';
import { ENVIRONMENT, HUB, initFileOf } from './layout';
import { isRunning, ProcessId } from './process-id';

export interface ExecOptions {
  /** Whether a failure rejects; it does unless this is false. */
  reject?: boolean;
  input?: string | Readable;
  /** In milliseconds; five minutes unless given. */
  timeout?: number;
  env?: Record<string, string>;
  /** Is given each line of output, from either stream, as it comes. */
  onLine?: (line: string) => void;
}
export type ExecResult = Result<{ encoding: 'utf8' }>;

/** The /proc folder of a machine's first process, as the host reaches it; undefined while it is off. */
export function findMachine(hub: ProcessId, machine: string): string | undefined {
  if (!isRunning(hub)) return undefined;
  if (machine === HUB) return `/proc/${hub.pid}`;
  const root = `/proc/${hub.pid}/root`;
  const init = valueOf(readRecord(ProcessId, readIfThere(root + initFileOf(machine))));
  return isRunning(init, `${root}/proc`) ? `${root}/proc/${init.pid}` : undefined;
}

/** nsenter's arguments to run `argv` beside the process at `proc`, with nothing of the caller's environment. */
export function formatEntry(proc: string, argv: string[], env: Record<string, string> = {}): string[] {
  const namespaces = Object.entries({ mount: 'mnt', net: 'net', uts: 'uts', ipc: 'ipc', pid: 'pid' });
  const variables = Object.entries({ ...ENVIRONMENT, ...env }).map(([name, value]) => `${name}=${value}`);
  return [
    ...namespaces.map(([option, file]) => `--${option}=${proc}/ns/${file}`),
    // nsenter forks, and passes no signal on to its child.
    ...['env', '-i', '--default-signal', ...variables, 'setpriv', '--pdeathsig=TERM', '--', ...argv],
  ];
}

export async function runInside(
  proc: string,
  argv: string[],
  options: ExecOptions = {},
): Promise<ExecResult> {
  const { reject = true, input = '', timeout = 300_000, env, onLine } = options;
  const child = execa('nsenter', formatEntry(proc, argv, env), {
    env: ENVIRONMENT,
    extendEnv: false,
    detached: true,
    reject: false,
    all: onLine !== undefined,
    input,
    timeout,
  });
  // What a command that timed out had started would hold its output open.
  child.once('exit', () => {
    if (child.killed && child.pid !== undefined) signal(-child.pid, 'SIGKILL');
  });
  if (onLine) for await (const line of child.iterable({ from: 'all' })) onLine(line);
  const result = await child;
  if (reject && result instanceof Error) {
    const how = result.timedOut
      ? 'timed out'
      : `failed (${result.exitCode ?? result.signal ?? result.code ?? ''})`;
    result.message = [`${argv.join(' ')} ${how}`, result.stderr, result.stdout].filter(Boolean).join('\n');
    throw result;
  }
  return result as ExecResult;
}
