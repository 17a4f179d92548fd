import type { ChildProcess } from 'node:child_process';
import { constants, setPriority } from 'node:os';
import { runOvsdbTool } from '../../../agents/lib/ovsdb/ovsdb-tool';
import { Deadline, TimeoutError } from '../../../agents/lib/system/deadline';
import { readIfReadable } from '../../../agents/lib/system/files';
import { MemoryShortage } from '../../../agents/lib/system/memory';
import { readStat } from '../../../agents/lib/system/processes';
import { ToolError } from '../../../agents/lib/system/run-tool';
import { Refusal } from '../../core/exit';

/** Linux counts a process's time in hundredths of a second. */
const TICK_MILLISECONDS = 10;
const SAMPLE_MILLISECONDS = 50;
const LIMIT_MINUTES = 30;
/** The shell's exit status. */
const NOT_FOUND = 127;

interface ToolRun {
  output?: string;
  /** Its last words, if it exited with an error. */
  failure?: string;
  /** Its time on a processor, which a low priority does not stretch. */
  milliseconds: number;
  /** The most memory that it was seen to take. */
  peakBytes: number;
}

function timeOfChildren(): number {
  const { 16: user, 17: system } = readStat('self');
  return (Number(user) + Number(system)) * TICK_MILLISECONDS;
}

/** Throws unless the tool itself gave up, since only that says something of the data. */
function readFailure(error: unknown): string {
  if (error instanceof MemoryShortage) throw new Refusal({ code: 'memory-short', why: error.message });
  if (error instanceof TimeoutError) throw new Error(`ovsdb-tool did not finish in ${LIMIT_MINUTES} minutes`);
  if (!(error instanceof ToolError && error.ending)) throw error;
  const { code, signal, stderr } = error.ending;
  if (code === NOT_FOUND) throw new Error('ovsdb-tool is not installed on this node');
  if (!signal) return stderr ? error.message : `exit code ${String(code)}`;
  const guess = signal === 'SIGKILL' ? '; this node may be short of memory' : '';
  throw new Error(`ovsdb-tool was ended by ${signal}${guess}`);
}

/** Runs ovsdb-tool beside a serving database, at a low priority, and measures it. `signal` waits for it to die. */
export async function runNiced(words: string[], signal?: AbortSignal): Promise<ToolRun> {
  signal?.throwIfAborted();
  const [began, timeBefore] = [performance.now(), timeOfChildren()];
  let peakBytes = 0;
  function onSpawn(child: ChildProcess): void {
    if (child.pid === undefined) return;
    const status = `/proc/${child.pid}/status`;
    const sampler = setInterval(() => {
      const kilobytes = /^VmPeak:\s+(\d+)/m.exec(readIfReadable(status) ?? '')?.[1];
      peakBytes = Math.max(peakBytes, Number(kilobytes ?? 0) * 1024);
    }, SAMPLE_MILLISECONDS);
    const kill = (): void => void child.kill('SIGKILL');
    signal?.addEventListener('abort', kill);
    child.once('exit', () => {
      clearInterval(sampler);
      signal?.removeEventListener('abort', kill);
    });
    try {
      setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
    } catch {
      // It has ended already, or its priority was lower still.
    }
  }
  const options = { environment: { ...process.env, LC_ALL: 'C' }, onSpawn };
  const result = await runOvsdbTool(words, Deadline.after(LIMIT_MINUTES * 60_000), options)
    .then(
      (output) => ({ output }),
      (error: unknown) => ({ failure: readFailure(error) }),
    )
    .finally(() => signal?.throwIfAborted());
  const milliseconds = Math.round(Math.min(performance.now() - began, timeOfChildren() - timeBefore));
  return { ...result, milliseconds, peakBytes };
}
