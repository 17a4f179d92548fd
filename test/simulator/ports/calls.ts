import { type Deadline, TimeoutError } from '../../../agents/lib/system/deadline';
import { cutPower } from '../model/pacemaker';
import type { Process } from '../model/process';

// Every call of a port passes here, so any of them can fail, stall, or be the last that its process makes.

export const TRAP_EFFECTS = [
  'fails',
  'loses its answer',
  'stalls',
  'is killed',
  'kills a server',
  'cuts the power',
] as const;

export interface Trap {
  effect: (typeof TRAP_EFFECTS)[number];
  /** How many calls it lets pass. */
  left: number;
  /** Most calls only read, so counting the others alone reaches deeper into an action. */
  onlyChanges: boolean;
}

/** What a call is, to a trap. */
export interface Kind {
  name: string;
  changes?: boolean;
  /** Absent for one that has no way to fail. */
  Failure?: new (message: string) => Error;
}

const STALLS = [100, 700, 2500, 6000];

function spring(process: Process, { name, changes = false }: Kind): Trap['effect'] | undefined {
  const { world, node } = process;
  const { trap } = node;
  if (!trap || !process.alive || (trap.onlyChanges && !changes) || trap.left-- > 0) return undefined;
  node.trap = undefined;
  world.note(node, `a call ${trap.effect}`, `(${name})`);
  world.ledger.noteTrap(
    node,
    name.startsWith('store.') && ['fails', 'loses its answer'].includes(trap.effect),
  );
  if (trap.effect === 'is killed') process.kill();
  if (trap.effect === 'cuts the power') cutPower(world, node);
  if (trap.effect === 'kills a server' && node.servers.size > 0)
    world.dice.pick([...node.servers.values()]).kill();
  return trap.effect;
}

/** A dead process's code runs on until it next waits, and changes nothing. A stall holds up all that the process does next. */
export function synchronous<Words extends unknown[], Result>(
  process: Process,
  kind: Kind,
  act: (...words: Words) => Result,
): (...words: Words) => Result {
  const { world, node } = process;
  return (...words) => {
    const effect = node.trap && spring(process, kind);
    if (kind.changes && !process.alive) return undefined as Result;
    if (effect === 'stalls') {
      process.frozenUntil = world.now + world.dice.pick(STALLS);
      world.faultsEnd = Math.max(world.faultsEnd, process.frozenUntil);
    }
    if (kind.Failure && (effect === 'fails' || effect === 'loses its answer'))
      throw new kind.Failure(`${kind.name} failed`);
    return act(...words);
  };
}

export interface Call<Result> {
  act: () => Result;
  /** Milliseconds. A call that takes none, and need not wait, lets nothing else happen meanwhile. */
  takes?: number;
  deadline?: Deadline;
  /** It waits until this holds. */
  isReady?: () => boolean;
  /** It has been sent, and takes effect even if its caller has given up or died by then. */
  isSent?: boolean;
  Timeout?: new (message: string) => Error;
}

export function call<Result>(process: Process, kind: Kind, options: Call<Result>): Promise<Result> {
  const { world, node } = process;
  const { act, deadline, isReady, isSent = false, Timeout = TimeoutError } = options;
  const effect = node.trap && spring(process, kind);
  return new Promise((resolve, reject) => {
    if (!process.alive) return;
    const failure = kind.Failure && effect && new kind.Failure(`${kind.name} failed`);
    const began = world.now;
    const due = began + (effect === 'stalls' ? world.dice.pick(STALLS) : (options.takes ?? 0));
    let isAwaited = true;
    const answer = (settle: () => void) => {
      if (isAwaited && process.frozen) process.after(0, settle);
      else if (isAwaited && process.alive) settle();
      isAwaited = false;
    };
    const attempt = () => {
      if (!isSent && !process.alive) return;
      if (world.now >= due && (isReady?.() ?? true)) {
        try {
          if (failure && effect === 'fails') throw failure;
          const result = act();
          if (failure && effect === 'loses its answer') throw failure;
          answer(() => resolve(result));
        } catch (error) {
          const thrown = error as Error;
          answer(() => reject(thrown));
        }
        return;
      }
      if (isAwaited && world.now > began && deadline?.passed) {
        answer(() => reject(new Timeout(`${kind.name} did not finish in time`)));
        if (!isSent) return;
      }
      const pause = world.now < due ? due - world.now : Math.min(2 + (world.now - began) / 4, 100);
      world.scheduler.after(isAwaited && deadline ? Math.min(pause, deadline.left) : pause, attempt);
    };
    attempt();
  });
}
