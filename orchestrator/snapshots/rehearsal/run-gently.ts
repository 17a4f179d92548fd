import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { constants, setPriority } from 'node:os';
import { text } from 'node:stream/consumers';
import { MemoryBound, MemoryShortage } from '../../../agents/lib/system/memory';
import { Refusal } from '../../core/exit';

/** Linux counts a process's time in hundredths of a second. */
const TICK_MILLISECONDS = 10;
const LIMIT_MINUTES = 30;
/** The shell's exit status. */
const NOT_FOUND = 127;

export interface Outcome {
  /** Its last words, if it exited with an error. */
  failure?: string;
  /** Its time on a processor, which a low priority does not stretch. */
  milliseconds: number;
  /** The most memory that it was seen to take. */
  peakBytes: number;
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
  } catch {
    // It has ended already, or its priority was lower still.
  }
}

interface Options {
  signal?: AbortSignal;
  /** An open file. */
  output?: number;
}

async function runBounded(tool: string, words: string[], { signal, output }: Options): Promise<Outcome> {
  signal?.throwIfAborted();
  const [began, timeBefore] = [performance.now(), timeOfChildren()];
  const bound = new MemoryBound(tool);
  const child = spawn(...bound.command(words), {
    stdio: ['ignore', output ?? 'ignore', 'pipe'],
    env: { ...process.env, LC_ALL: 'C' },
  });
  if (child.pid !== undefined) giveWay(child.pid);
  bound.watch(child);
  const kill = (): void => void child.kill('SIGKILL');
  const timer = setTimeout(kill, LIMIT_MINUTES * 60_000);
  signal?.addEventListener('abort', kill);
  let said: string | null;
  try {
    [said] = await Promise.all([child.stderr && text(child.stderr), once(child, 'close')]);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', kill);
  }
  signal?.throwIfAborted();
  const shortage = child.exitCode === 0 ? undefined : bound.findShortage(said ?? '');
  if (shortage) throw shortage;
  if (child.exitCode === NOT_FOUND) throw new Error(`${tool} is not installed on this node`);
  if (child.killed) throw new Error(`${tool} did not finish in ${LIMIT_MINUTES} minutes`);
  if (child.signalCode) {
    const guess = child.signalCode === 'SIGKILL' ? '; this node may be short of memory' : '';
    throw new Error(`${tool} was ended by ${child.signalCode}${guess}`);
  }
  const milliseconds = Math.round(Math.min(performance.now() - began, timeOfChildren() - timeBefore));
  const { peakBytes } = bound;
  if (child.exitCode === 0) return { milliseconds, peakBytes };
  // It may log before it gives up, and its last words may quote text of several lines.
  const lastWords = said?.slice(Math.max(0, said.search(new RegExp(`^${tool}: `, 'm')))).trim() ?? '';
  return { milliseconds, peakBytes, failure: lastWords || `exit code ${String(child.exitCode)}` };
}

/**
 * Runs one of OVS's tools beside a serving database: at a low priority, and within the memory that is spare. It has
 * ended by the time this returns or throws.
 */
export function runGently(tool: string, words: string[], options: Options): Promise<Outcome> {
  return runBounded(tool, words, options).catch((error: unknown) => {
    throw error instanceof MemoryShortage ? new Refusal({ code: 'memory-short', why: error.message }) : error;
  });
}
