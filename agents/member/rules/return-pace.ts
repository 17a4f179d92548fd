// Rule 3. A server gives one copy at a time and answers no writer meanwhile, so clients are hung up no faster than
// it can take them back.

/** A client of OVS's library waits this long before it connects again. */
export const RETURN_MILLISECONDS = 1000;

/** What a client that monitors everything costs, until some have come back. */
const GUESS_MILLISECONDS_PER_MB = 15;
/** A server that is busy with other work must not keep clients deaf for ever. */
const MOST_GUESSES = 3;
/** The rest of the server's time is the writers'. */
const SHARE = 0.8;
/** As many clients go together as the server takes back in this time. */
const BATCH_MILLISECONDS = 200;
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

/** How many clients to hang up now, and how long to wait before the next. */
export function paceReturn({ bytes, clients, returned, busyMilliseconds, lateMilliseconds }: Returning): {
  count: number;
  milliseconds: number;
} {
  const guess = Math.max(bytes / 1e6, 0.01) * GUESS_MILLISECONDS_PER_MB;
  const each = Math.min((guess + busyMilliseconds) / (1 + returned), guess * MOST_GUESSES) / SHARE;
  const count = clients <= FEW_CLIENTS ? clients : Math.max(1, Math.floor(BATCH_MILLISECONDS / each));
  return { count, milliseconds: Math.max(0, count * each - Math.min(lateMilliseconds, BATCH_MILLISECONDS)) };
}

/** By their own ports, which are random: neighbouring addresses are alike, and would mislead the pace. */
export function orderClients(ends: string[]): string[] {
  const portOf = (end: string): number => Number(end.slice(end.lastIndexOf(':') + 1));
  return [...ends].sort((a, b) => portOf(a) - portOf(b));
}
