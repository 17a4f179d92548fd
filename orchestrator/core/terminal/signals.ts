import { Refusal } from '../exit';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** The first Ctrl-C, TERM or HUP asks for a safe point, and the second for an end now. */
export interface Interruption {
  readonly soon: AbortSignal;
  readonly now: AbortSignal;
}

/** The handlers stay, so that no later signal can end the process before it has cleaned up. */
export function catchInterruptions(onFirst?: () => void): Interruption {
  const [soon, now] = [new AbortController(), new AbortController()];
  const interrupt = (signal: string): void => {
    // A closed terminal sends HUP more than once, and means it only once.
    if (soon.signal.aborted && signal !== 'SIGHUP') now.abort();
    if (!soon.signal.aborted) onFirst?.();
    soon.abort();
  };
  for (const name of SIGNALS) process.on(name, interrupt);
  return { soon: soon.signal, now: now.signal };
}

export const catchSignals = (): AbortSignal => catchInterruptions().soon;

/** For as long as nothing has been changed. */
export function refuseIfAborted(signal: AbortSignal): void {
  if (signal.aborted) throw new Refusal({ code: 'interrupted', why: 'interrupted' });
}

/** For work that changes nothing. A signal may end the process again afterwards, as one must during a question. */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  for (const name of SIGNALS) process.on(name, abort);
  try {
    return await work(controller.signal).finally(() => refuseIfAborted(controller.signal));
  } finally {
    for (const name of SIGNALS) process.off(name, abort);
  }
}
