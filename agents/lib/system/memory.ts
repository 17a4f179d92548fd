import type { ChildProcess } from 'node:child_process';
import { readIfReadable } from './files';
import { isRunningOut, listGroups, MOUNTINFO, computeAvailable, computeSpare } from './decide/spare-memory';

// What an agent starts lives in pacemaker.service's cgroup, and systemd stops that whole unit when the kernel kills one
// of its processes for memory. So a tool that loads a database must fail by itself first.

const WATCH_MILLISECONDS = 50;
/** With less, a tool dies before it can say why. */
const LEAST_BYTES = 4 << 20;

/** OVS's tools abort when they are refused memory, and a core dump would take as much again. */
const BOUNDED = `{
  ulimit -S -d "$0"; ulimit -S -c 0
  echo 0 >/proc/self/coredump_filter; echo 1000 >/proc/self/oom_score_adj
} 2>/dev/null; exec "$@"`;

export class MemoryShortage extends Error {}

function openGauge(pid: number | 'self'): () => number {
  const groups = listGroups(readIfReadable(`/proc/${pid}/cgroup`) ?? '', readIfReadable(MOUNTINFO) ?? '');
  return () => computeAvailable(groups, readIfReadable);
}

/** What a tool may take if it runs in the cgroups of `pid`. */
export const measureSpareMemory = (pid: number | 'self' = 'self'): number => computeSpare(openGauge(pid)());

/** One run of one of OVS's tools, within `bytes` of memory. */
export class MemoryBound {
  private wasKilled = false;

  constructor(
    private readonly tool: string,
    private readonly bytes: number,
  ) {}

  /** The command to spawn. It becomes the tool. */
  command(words: string[]): [string, string[]] {
    if (this.bytes < LEAST_BYTES) throw this.exhausted();
    const limit = Number.isFinite(this.bytes) ? String(Math.floor(this.bytes / 1024)) : 'unlimited';
    return ['/bin/sh', ['-c', BOUNDED, limit, this.tool, ...words]];
  }

  /** Kills the tool if what was spare when it began is taken by others. */
  watch(child: ChildProcess): void {
    const measure = openGauge('self');
    const timer = setInterval(() => {
      if (isRunningOut(measure())) this.wasKilled = child.kill('SIGKILL');
    }, WATCH_MILLISECONDS);
    for (const event of ['exit', 'error']) child.once(event, () => clearInterval(timer));
  }

  /** For a tool that has failed, with these words on its standard error. */
  findShortage(said: string): MemoryShortage | undefined {
    if (this.wasKilled)
      return new MemoryShortage(`not enough memory: ${this.tool} was stopped as this node ran out`);
    return /^[\w/.-]+: virtual memory exhausted$/m.test(said) ? this.exhausted() : undefined;
  }

  private exhausted(): MemoryShortage {
    const spare = `${Math.floor(this.bytes / 1e6)} MB`;
    return new MemoryShortage(
      `not enough memory: ${this.tool} needs more than the ${spare} that this node can spare`,
    );
  }
}
