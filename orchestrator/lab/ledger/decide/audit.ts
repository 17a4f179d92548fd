import type { SentWrite, Write } from './writes';

/** What one copy of a database holds of a ledger. */
export interface Found {
  receipts: ReadonlySet<number>;
  /** By entry: the stamp on its row, then the stamps on the rows that it refers to. */
  entries: ReadonlyMap<number, number[]>;
}

export const NOTHING_FOUND: Found = { receipts: new Set(), entries: new Map() };

export interface Audit {
  acknowledged: number;
  /** Sent, but never answered. Such a write may be there or not; neither is a loss. */
  inDoubt: number;
  /** The sum of `losses`. */
  lost: number;
  /** Acknowledged writes with no receipt, by kind; and entries that are not as their receipts say. */
  losses: Record<SentWrite['kind'] | 'damaged', number>;
  /** The acknowledged writes with no receipt. */
  missing: Write[];
}

function countDamaged(writes: readonly SentWrite[], found: Found): number {
  const expected = new Map<number, number>();
  for (const { number, kind, entry } of writes) {
    if (!found.receipts.has(number)) continue;
    if (kind === 'delete') expected.delete(entry);
    else if (kind === 'insert' || expected.has(entry)) expected.set(entry, number);
  }
  return [...new Set([...expected.keys(), ...found.entries.keys()])].filter((entry) => {
    const stamps = found.entries.get(entry);
    return stamps?.length !== 2 || stamps.some((stamp) => stamp !== expected.get(entry));
  }).length;
}

export function auditWrites(writes: readonly SentWrite[], found: Found): Audit {
  const acknowledged = writes.filter(({ outcome }) => outcome === 'acknowledged');
  const missing = acknowledged.filter(({ number }) => !found.receipts.has(number));
  const losses = { insert: 0, update: 0, delete: 0, damaged: countDamaged(writes, found) };
  for (const { kind } of missing) losses[kind]++;
  return {
    acknowledged: acknowledged.length,
    inDoubt: writes.filter(({ outcome }) => outcome === 'in-doubt').length,
    lost: missing.length + losses.damaged,
    losses,
    missing,
  };
}

/** The longest time without an acknowledgement, from the first one to `end`. */
export function findLongestPause(writes: readonly SentWrite[], end: number): number {
  const times = [...writes.filter(({ outcome }) => outcome === 'acknowledged').map(({ at }) => at), end];
  return times.reduce((longest, at, index) => Math.max(longest, at - (times[index - 1] ?? at)), 0);
}
