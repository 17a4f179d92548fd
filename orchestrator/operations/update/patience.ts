import { formatDuration } from '../../core/terminal/duration';
import type { Wait } from '../../core/update/decide/step';
import { Halted, type Run } from './run';

/** While a hand-over promotes no one, clients are not served. Two monitor intervals let any score settle. */
const NO_PROMOTION_LIMIT = 30_000;
const FIRST_WORD = 5000;
const NEXT_WORD = 30_000;

/** Bounds the waiting between two actions, and says now and then what is awaited. */
export class Patience {
  private readonly began: number;
  private current = { code: '', since: 0 };
  private nextWord: number;

  constructor(private readonly run: Pick<Run, 'journal' | 'settings'>) {
    this.began = run.journal.elapsed;
    this.nextWord = this.began + FIRST_WORD;
  }

  /** Throws Halted once the time is up. */
  endure({ code, why }: Wait): void {
    const { journal, settings } = this.run;
    const now = journal.elapsed;
    if (code !== this.current.code) this.current = { code, since: now };
    const outage = code === 'no-promotion' && now - this.current.since > NO_PROMOTION_LIMIT;
    if (outage || now - this.began > settings.syncTimeout) {
      throw new Halted(code, `timed out after ${formatDuration(now - this.began)}: ${why}`);
    }
    if (now < this.nextWord) return;
    journal.tell('wait', `waiting: ${why}`, { code });
    this.nextWord = now + NEXT_WORD;
  }
}
