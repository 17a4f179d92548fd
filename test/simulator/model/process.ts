import type { Node, World } from './world';

/** A server, northd, the watcher or an action. `daemon` is the name in its marker, which an action lacks. */
export class Process {
  readonly pid: number;
  alive = true;
  /** It gets no processor until then. */
  frozenUntil = 0;
  readonly onExit: (() => void)[] = [];

  constructor(
    readonly world: World,
    readonly node: Node,
    readonly daemon?: string,
  ) {
    this.pid = ++world.pids;
    node.processes.add(this);
  }

  get frozen(): boolean {
    return this.frozenUntil > this.world.now;
  }

  /** Runs `work` when this process next can, which may be never. */
  after(milliseconds: number, work: () => void): void {
    this.world.scheduler.after(milliseconds, () => {
      if (!this.alive) return;
      if (this.frozen) this.after(this.frozenUntil - this.world.now, work);
      else work();
    });
  }

  kill(): void {
    if (!this.alive) return;
    this.alive = false;
    this.node.processes.delete(this);
    if (this.node.lock === this) this.node.lock = undefined;
    for (const listener of this.onExit) listener();
  }
}

export const listDaemons = (node: Node, name?: string): Process[] =>
  [...node.processes].filter(({ daemon }) => (name === undefined ? daemon !== undefined : daemon === name));

export function findDaemon(node: Node, name: string): Process | undefined {
  for (const process of node.processes) if (process.daemon === name) return process;
  return undefined;
}
