import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  dropPrevious,
  keepAsPrevious,
  archiveFile,
} from '../../../agents/member/actions/files/database-files';
import {
  listSuspects,
  observeSuspects,
  writePromotions,
} from '../../../agents/member/actions/files/suspects';
import { SYSTEM } from '../../../agents/member/open-member';
import type { DatabaseSpec } from '../../../agents/lib/protocol/spec';
import { folderForTest } from '../../orchestrator/snapshots/rehearsal/databases';
import { placed } from './rules/build';

function prepare() {
  const folder = folderForTest();
  const database = { file: join(folder, 'a.db') } as DatabaseSpec;
  writeFileSync(database.file, 'lost');
  keepAsPrevious(SYSTEM, database, placed('1.0'));
  writeFileSync(join(folder, 'new'), 'new');
  renameSync(join(folder, 'new'), database.file);
  return { folder, database };
}

test('however many files follow it, a set-aside file stays, and is reported until it is deleted', () => {
  const { folder, database } = prepare();
  writePromotions(SYSTEM, database, { format: 1, led: 't1', forks: [] });
  const kept = dropPrevious(SYSTEM, database, true, placed('1.0'))!;
  for (let day = 1; day <= 9; day++)
    archiveFile(SYSTEM, database, 'set-aside', database.file, 'copy', new Date(2999, 0, day));
  expect(readdirSync(join(folder, 'baton/set-aside'))).toHaveLength(10);
  expect(readFileSync(kept, 'utf8')).toBe('lost');
  expect(listSuspects(SYSTEM, database)).toMatchObject([{ file: kept, label: { wasMaster: true } }]);
  expect(observeSuspects(SYSTEM, database).suspects).toMatchObject([{ tag: 't1', holds: 'pending' }]);
  rmSync(kept);
  expect(observeSuspects(SYSTEM, database)).toEqual({});
});

test('a file whose label cannot be read may hold anything', () => {
  const { folder, database } = prepare();
  dropPrevious(SYSTEM, database, true, placed('1.0'));
  writeFileSync(join(folder, 'baton/a.db.suspects', listSuspects(SYSTEM, database)[0]!.stamp), '{');
  expect(observeSuspects(SYSTEM, database).suspects).toMatchObject([{ holds: 'unknown' }]);
});
