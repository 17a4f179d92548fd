import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { constants, setPriority } from 'node:os';
import { text } from 'node:stream/consumers';
import { codeOf } from '../../agents/errors';

/** Linux counts a process's time in hundredths of a second. */
const TICK_MILLISECONDS = 10;
const LIMIT_MINUTES = 30;

export interface Outcome {
  /** Its last words, if it exited with an error. */
  failure?: string;
  /** Its time on a processor, which a low priority does not stretch. */
  milliseconds: number;
}

/** cutime and cstime of proc(5). */
function timeOfChildren(): number {
  const fields = readFileSync('/proc/self/stat', 'utf8')
    .replace(/^.*\) /s, '')
    .split(' ');
  return (Number(fields[13]) + Number(fields[14])) * TICK_MILLISECONDS;
}

function giveWay(pid: number): void {
  try {
    setPriority(pid, constants.priority.PRIORITY_BELOW_NORMAL);
    writeFileSync(`/proc/${pid}/oom_score_adj`, '1000');
  } catch {
    // It has ended already, or its priority was lower still.
  }
}

/**
 * Runs one of OVS's tools beside a serving database: at a low priority, and as the first to be killed if
 * memory runs out. It has ended by the time this returns or throws. `output` is an open file.
 */
export async function runGently(
  tool: string,
  words: string[],
  { signal, output }: { signal?: AbortSignal; output?: number },
): Promise<Outcome> {
  signal?.throwIfAborted();
  const [began, timeBefore] = [performance.now(), timeOfChildren()];
  const child = spawn(tool, words, {
    stdio: ['ignore', output ?? 'ignore', 'pipe'],
    env: { ...process.env, LC_ALL: 'C' },
  });
  if (child.pid !== undefined) giveWay(child.pid);
  const kill = (): void => void child.kill('SIGKILL');
  const timer = setTimeout(kill, LIMIT_MINUTES * 60_000);
  signal?.addEventListener('abort', kill);
  let said: string | null;
  try {
    [said] = await Promise.all([child.stderr && text(child.stderr), once(child, 'close')]);
  } catch (error) {
    throw codeOf(error) === 'ENOENT' ? new Error(`${tool} is not installed on this node`) : error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', kill);
  }
  signal?.throwIfAborted();
  if (child.killed) throw new Error(`${tool} did not finish in ${LIMIT_MINUTES} minutes`);
  if (child.signalCode) {
    const guess = child.signalCode === 'SIGKILL' ? '; this node may be short of memory' : '';
    throw new Error(`${tool} was ended by ${child.signalCode}${guess}`);
  }
  const milliseconds = Math.round(Math.min(performance.now() - began, timeOfChildren() - timeBefore));
  if (child.exitCode === 0) return { milliseconds };
  // It may log before it gives up, and its last words may quote text of several lines.
  const lastWords = said?.slice(Math.max(0, said.search(new RegExp(`^${tool}: `, 'm')))).trim() ?? '';
  return { milliseconds, failure: lastWords || `exit code ${String(child.exitCode)}` };
}
