import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { auditWrites, findLongestPause, type Found } from '../../../../orchestrator/lab/ledger/decide/audit';
import {
  chooseWrite,
  NEW_WRITER,
  noteOutcome,
  type SentWrite,
  type Write,
} from '../../../../orchestrator/lab/ledger/decide/writes';

/** What a database holds after these transactions, in this order. */
function apply(writes: Write[]): Found & { entries: Map<number, number[]> } {
  const entries = new Map<number, number[]>();
  for (const { number, kind, entry } of writes) {
    if (kind === 'delete') entries.delete(entry);
    if (kind === 'insert' || (kind === 'update' && entries.has(entry))) entries.set(entry, [number, number]);
  }
  return { receipts: new Set(writes.map(({ number }) => number)), entries };
}

describe('one entry, inserted, updated twice and deleted', () => {
  const life = (['insert', 'update', 'update', 'delete'] as const).map((kind, at): SentWrite => ({
    number: at + 1,
    kind,
    entry: 1,
    outcome: 'acknowledged',
    at,
  }));
  const none = { insert: 0, update: 0, delete: 0, damaged: 0 };

  test.each([
    ['an insert', 1, 1, 'insert'],
    ['an insert that the delete would hide', 4, 1, 'insert'],
    ['an update', 2, 2, 'update'],
    ['an update that the next one would hide', 3, 2, 'update'],
    ['an update that the delete would hide', 4, 3, 'update'],
    ['a delete, whose row is back', 4, 4, 'delete'],
  ])('finds the loss of %s', (_, sent, gone, kind) => {
    const writes = life.slice(0, sent);
    const audit = auditWrites(writes, apply(writes.filter(({ number }) => number !== gone)));
    expect(audit).toEqual({
      acknowledged: sent,
      inDoubt: 0,
      lost: 1,
      losses: { ...none, [kind]: 1 },
      missing: writes.filter(({ number }) => number === gone),
    });
  });

  test.each([
    ['is gone', 3, undefined],
    ['has an old value', 3, [2, 2]],
    ['refers to an old row', 3, [3, 2]],
    ['refers to nothing', 3, [3]],
    ['is back after its delete', 4, [3, 3]],
  ])('finds a row that %s although every receipt is there', (_, sent, stamps) => {
    const writes = life.slice(0, sent);
    const found = { ...apply(writes), entries: new Map(stamps ? [[1, stamps]] : []) };
    expect(auditWrites(writes, found)).toMatchObject({ lost: 1, losses: { ...none, damaged: 1 } });
  });
});

const OUTCOMES = {
  kept: 'acknowledged',
  lost: 'acknowledged',
  refused: 'refused',
  'unanswered, applied': 'in-doubt',
  'unanswered, applied late': 'in-doubt',
  'unanswered, dropped': 'in-doubt',
} as const;
type Fate = keyof typeof OUTCOMES;

function send(fates: Fate[]) {
  let state = NEW_WRITER;
  return fates.map((fate, at) => {
    const write = chooseWrite(state);
    state = noteOutcome(state, write, OUTCOMES[fate]);
    return { ...write, outcome: OUTCOMES[fate], at, fate };
  });
}

test('counts exactly the acknowledged writes that are gone, whatever became of those in doubt', () => {
  const fate = fc.oneof(
    { arbitrary: fc.constant<Fate>('kept'), weight: 5 },
    fc.constantFrom(...(Object.keys(OUTCOMES) as Fate[])),
  );
  fc.assert(
    fc.property(fc.array(fate, { maxLength: 400, size: 'max' }), (fates) => {
      const writes = send(fates);
      const having = (...wanted: Fate[]) => writes.filter((write) => wanted.includes(write.fate));
      const found = apply([...having('kept', 'unanswered, applied'), ...having('unanswered, applied late')]);
      expect(auditWrites(writes, found)).toMatchObject({
        acknowledged: having('kept', 'lost').length,
        lost: having('lost').length,
        losses: { damaged: 0 },
      });
    }),
    { numRuns: 300 },
  );
});

test('mixes inserts, updates and deletes, and keeps the number of entries bounded', () => {
  const writes = send(Array<Fate>(600).fill('kept'));
  for (const kind of ['insert', 'update', 'delete']) {
    expect(writes.filter((write) => write.kind === kind).length).toBeGreaterThan(100);
  }
  expect(apply(writes).entries.size).toBeLessThan(25);
});

test('a pause lasts from one acknowledgement to the next, or to the end', () => {
  const writes = send(['refused', 'kept', 'kept', 'unanswered, applied', 'refused', 'kept']);
  expect(findLongestPause(writes, 6)).toBe(3);
  expect(findLongestPause(writes, 15)).toBe(10);
});
