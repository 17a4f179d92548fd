import * as z from 'zod/mini';

/**
 * One transaction. It changes one entry (a row and the row that it refers to) and stamps both with its
 * number. It also inserts a receipt, which nothing ever changes, so no later write can hide its loss.
 */
export const Write = z.object({
  number: z.int(),
  kind: z.enum(['insert', 'update', 'delete']),
  /** The number of the write that inserted the entry. */
  entry: z.int(),
});
export type Write = z.infer<typeof Write>;

export const SentWrite = z.extend(Write, {
  outcome: z.enum(['acknowledged', 'refused', 'in-doubt']),
  /** When the outcome was known, in milliseconds on the client's clock. */
  at: z.number(),
});
export type SentWrite = z.infer<typeof SentWrite>;

/** A line from the client in the hub. The last one gives the time at which it stopped, and its listeners' longest deafness. */
export const LedgerEvent = z.union([
  z.object({ key: z.string(), write: SentWrite }),
  z.object({ end: z.number(), deafness: z.number() }),
]);
export type LedgerEvent = z.infer<typeof LedgerEvent>;

/** `entries` are those that may be written again, oldest first. */
interface WriterState {
  next: number;
  entries: readonly number[];
}

export const NEW_WRITER: WriterState = { next: 1, entries: [] };
const ENTRIES_KEPT = 20;

export function chooseWrite({ next: number, entries }: WriterState): Write {
  const [oldest] = entries;
  if (oldest !== undefined && entries.length > ENTRIES_KEPT) return { number, kind: 'delete', entry: oldest };
  const entry = entries[(number * 7) % entries.length];
  if (entry !== undefined && number % 3 !== 0) return { number, kind: 'update', entry };
  return { number, kind: 'insert', entry: number };
}

/** A write in doubt may still arrive, so its entry is never written again: each entry's order stays known. */
export function noteOutcome(state: WriterState, write: Write, outcome: SentWrite['outcome']): WriterState {
  const next = write.number + 1;
  if (outcome === 'in-doubt' || (outcome === 'acknowledged' && write.kind === 'delete')) {
    return { next, entries: state.entries.filter((entry) => entry !== write.entry) };
  }
  const inserted = outcome === 'acknowledged' && write.kind === 'insert';
  return { next, entries: inserted ? [...state.entries, write.entry] : state.entries };
}
