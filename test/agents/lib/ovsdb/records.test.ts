import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findDamage } from '../../../../agents/lib/ovsdb/records';
import { formatDatabaseFile } from '../../../../agents/lib/ovsdb/database-file';
import { folderForTest } from '../../../orchestrator/snapshots/rehearsal/databases';

// One record is longer than a chunk, and one has a header's words in its text.
const RECORDS = [
  { name: 'schema' },
  { a: 1 },
  { long: 'x'.repeat(300_000) },
  { text: 'OVSDB JSON 2 ' },
  { z: 2 },
];
const WHOLE = formatDatabaseFile(RECORDS[0], ...RECORDS.slice(1));
const STARTS = RECORDS.map((_, at) =>
  at === 0 ? 0 : formatDatabaseFile(RECORDS[0], ...RECORDS.slice(1, at)).length,
);

function examiner() {
  const file = join(folderForTest(), 'test.db');
  return (bytes: Buffer) => {
    writeFileSync(file, bytes);
    return findDamage(file);
  };
}

const place = fc
  .tuple(fc.constantFrom(...STARTS.slice(1)), fc.integer({ min: -60, max: 60 }))
  .map(([start, offset]) => start + offset);

test('a whole file is not damaged, wherever it is cut off and whatever zeros follow', () => {
  const examine = examiner();
  expect(examine(WHOLE)).toBeUndefined();
  const torn = fc.property(place, fc.nat(5000), (end, zeros) => {
    expect(examine(Buffer.concat([WHOLE.subarray(0, end), Buffer.alloc(zeros)]))).toBeUndefined();
  });
  fc.assert(torn, { seed: 1 });
});

test('a wrong byte in any record but the last is damage, from the start of that record on', () => {
  const examine = examiner();
  const rotten = fc.property(place, fc.integer({ min: 1, max: 255 }), (at, bits) => {
    const bytes = Buffer.from(WHOLE);
    bytes[at]! ^= bits;
    const start = STARTS.findLast((each) => each <= at);
    expect(examine(bytes)).toBe(start === STARTS.at(-1) ? undefined : start);
  });
  fc.assert(rotten, { seed: 1, numRuns: 300 });
});
