import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import {
  dropPrevious,
  freshFile,
  isDamaged,
  keepAsPrevious,
  keepReadablePart,
} from '../../../agents/member/actions/files/database-files';
import { SYSTEM } from '../../../agents/member/open-member';
import { folderForTest } from '../../orchestrator/snapshots/rehearsal/databases';
import { placed } from './rules/build';

test('the readable part of a file stays damaged until a new copy has replaced it, whatever previous file goes', () => {
  const database = { key: 'nb', file: join(folderForTest(), 'nb.db') } as DatabaseSpec;
  writeFileSync(database.file, 'good, rotten, good');
  // The power went just as a copy began.
  keepAsPrevious(SYSTEM, database, placed('1.0'));
  keepReadablePart(SYSTEM, database, 4);
  dropPrevious(SYSTEM, database, false);
  expect(isDamaged(SYSTEM, database)).toBe(true);

  keepAsPrevious(SYSTEM, database, placed('1.0'));
  const copy = freshFile(SYSTEM, database);
  writeFileSync(copy, 'whole');
  SYSTEM.files.moveDurably(copy, database.file);
  dropPrevious(SYSTEM, database, false);
  expect(isDamaged(SYSTEM, database)).toBe(false);
});
