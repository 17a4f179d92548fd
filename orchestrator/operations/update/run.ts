import type { UpdateSettings } from '../../../schemas/update-record';
import type { Journal } from './journal';
import type { Lease } from '../../backends/pacemaker/lease';

/** The first Ctrl-C, TERM or HUP asks for a safe point, and the second for an end now. */
export interface Interruption {
  readonly soon: AbortSignal;
  readonly now: AbortSignal;
}

/** What stays the same while one process holds the lease. */
export interface Run {
  readonly lease: Lease;
  /** As they were shown and confirmed. No command is ever taken from the record again. */
  readonly settings: UpdateSettings;
  readonly journal: Journal;
  readonly interruption: Interruption;
}

/** The update cannot go on. */
export class Halted extends Error {
  constructor(
    readonly code: string,
    why: string,
  ) {
    super(why);
  }
}

/** The handlers stay, so that no signal can end the process before it has retreated. */
export function catchInterruptions(journal: Journal): Interruption {
  const [soon, now] = [new AbortController(), new AbortController()];
  const interrupt = (signal: string): void => {
    // A closed terminal sends HUP more than once, and means it only once.
    if (soon.signal.aborted && signal !== 'SIGHUP') now.abort();
    if (!soon.signal.aborted)
      journal.tell('interrupting', 'stopping at the next safe point; Ctrl-C again stops at once');
    soon.abort();
  };
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, interrupt);
  return { soon: soon.signal, now: now.signal };
}
