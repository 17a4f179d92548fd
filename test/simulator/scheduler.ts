interface Task {
  time: number;
  order: number;
  run: () => void;
}

const isBefore = (a: Task, b: Task) => a.time < b.time || (a.time === b.time && a.order < b.order);

const RESOLVED = Promise.resolve();

/** Virtual time, in whole milliseconds. It passes only once every promise that can settle has. */
export class Scheduler {
  now = 0;
  private order = 0;
  /** A binary heap. */
  private readonly tasks: Task[] = [];
  private outcome: { error?: Error } | undefined;

  after(milliseconds: number, run: () => void): void {
    const { tasks } = this;
    const task = { time: this.now + Math.ceil(milliseconds), order: this.order++, run };
    let at = tasks.length;
    for (; at > 0 && isBefore(task, tasks[(at - 1) >> 1]!); at = (at - 1) >> 1)
      tasks[at] = tasks[(at - 1) >> 1]!;
    tasks[at] = task;
  }

  sleep(milliseconds: number): Promise<void> {
    return new Promise((resolve) => this.after(milliseconds, resolve));
  }

  /** Ends `run` once the present task is over. */
  stop(error?: unknown): void {
    this.outcome ??= { error: error as Error | undefined };
  }

  /** Lets time pass until `script` has ended. What is still waiting then is never resumed. */
  run(script: () => Promise<void>): Promise<void> {
    return new Promise((resolve, reject) => {
      // A tick that a microtask asks for comes after all other microtasks, and costs no turn of the event loop.
      const next = () => process.nextTick(step);
      const step = () => {
        if (this.outcome?.error) reject(this.outcome.error);
        else if (this.outcome) resolve();
        else {
          this.runFirst();
          void RESOLVED.then(next);
        }
      };
      script().then(
        () => this.stop(),
        (error: unknown) => this.stop(error),
      );
      void RESOLVED.then(next);
    });
  }

  private runFirst(): void {
    const { tasks } = this;
    const [first, last] = [tasks[0]!, tasks.pop()!];
    let at = 0;
    for (let child = 1; child < tasks.length; at = child, child = 2 * at + 1) {
      if (child + 1 < tasks.length && isBefore(tasks[child + 1]!, tasks[child]!)) child++;
      if (!isBefore(tasks[child]!, last)) break;
      tasks[at] = tasks[child]!;
    }
    if (tasks.length > 0) tasks[at] = last;
    this.now = first.time;
    try {
      first.run();
    } catch (error) {
      this.stop(error);
    }
  }
}

/** Numbers that follow from a seed alone. */
export class Dice {
  constructor(private state: number) {}

  /** From 0 to below `sides`, by mulberry32. */
  roll(sides: number): number {
    let mixed = (this.state = (this.state + 0x6d2b79f5) | 0);
    mixed = Math.imul(mixed ^ (mixed >>> 15), mixed | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) % sides;
  }

  between(least: number, most: number): number {
    return least + this.roll(most - least + 1);
  }

  oneIn(times: number): boolean {
    return this.roll(times) === 0;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.roll(choices.length)]!;
  }
}
