// Rule 3. A server gives one copy at a time and answers no writer meanwhile, so clients are hung up no faster than
// it can take them back.

/** A client of OVS's library waits this long before it connects again. */
export const RETURN_MILLISECONDS = 1000;

/** What a client that monitors everything costs, until some have come back. */
const GUESS_MILLISECONDS_PER_MB = 15;
/** A server that is busy with other work holds a batch up for no more than the longer of these. */
const MOST = { guesses: 8, milliseconds: 3000 };
/** The rest of the server's time is the writers'. */
const SHARE = 0.8;
/** As many clients go together as the server takes back in this time. */
const BATCH_MILLISECONDS = 200;
/** What the question itself may take on a loaded node. */
const QUESTION_MILLISECONDS = 20;
/** So few are no fleet, and are likely to be the writers themselves. */
const FEW_CLIENTS = 5;

export interface Returning {
  /** The size of the database's file. */
  bytes: number;
  clients: number;
  /** Those that were hung up long enough ago to be back. */
  returned: number;
  /** For how long the server has kept a question waiting since the first was hung up. */
  busyMilliseconds: number;
  /** By how much its last answer has put this batch off. */
  lateMilliseconds: number;
}

export interface Batch {
  count: number;
  /** The next one goes no sooner, and only to an idle server. */
  leastMilliseconds: number;
  /** From then on it goes to a busy one too. */
  mostMilliseconds: number;
  /** A server that answers within this time is idle. */
  idleMilliseconds: number;
}

export function paceReturn({
  bytes,
  clients,
  returned,
  busyMilliseconds,
  lateMilliseconds,
}: Returning): Batch {
  const guess = Math.max(bytes / 1e6, 0.01) * GUESS_MILLISECONDS_PER_MB;
  const most = Math.max(guess * MOST.guesses, MOST.milliseconds);
  const each = Math.min((guess + busyMilliseconds) / (1 + returned) / SHARE, most);
  // The guess may be far out, so the first batch is waited for.
  const [budget, lead] =
    returned === 0
      ? [2 * BATCH_MILLISECONDS, RETURN_MILLISECONDS]
      : [BATCH_MILLISECONDS, -Math.min(lateMilliseconds, BATCH_MILLISECONDS)];
  const count = clients <= FEW_CLIENTS ? clients : Math.max(1, Math.floor(budget / each));
  const leastMilliseconds = Math.max(0, count * each + lead);
  const idleMilliseconds = Math.max(QUESTION_MILLISECONDS, guess / 10);
  return { count, leastMilliseconds, mostMilliseconds: most, idleMilliseconds };
}

/** By their own ports, which are random: neighbouring addresses are alike, and would mislead the pace. */
export function orderClients(ends: string[]): string[] {
  const portOf = (end: string): number => Number(end.slice(end.lastIndexOf(':') + 1));
  return [...ends].sort((a, b) => portOf(a) - portOf(b));
}
