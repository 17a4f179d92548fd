import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  isConverting,
  keepAsPrevious,
  markConverting,
  readPrevious,
} from '../../../agents/member/actions/files/database-files';
import { SYSTEM } from '../../../agents/member/open-member';
import type { MemberSpec } from '../../../agents/lib/protocol/spec';
import { moveDurably } from '../../../agents/lib/system/files';
import { formatDatabaseFile } from '../../../agents/lib/ovsdb/database-file';
import { stagedFile, Swap } from '../../../agents/node/swap';
import { folderForTest } from '../../orchestrator/snapshots/rehearsal/databases';
import { SCHEMA } from '../../orchestrator/snapshots/databases';

function prepare(contents: Record<string, string | Buffer | undefined>) {
  const folder = folderForTest();
  mkdirSync(join(folder, 'baton'));
  const databases = Object.keys(contents).map((key) => ({ key, file: join(folder, `${key}.db`) }));
  const spec = { databases } as MemberSpec;
  for (const database of spec.databases) {
    const content = contents[database.key];
    if (content !== undefined) writeFileSync(database.file, content);
    writeFileSync(stagedFile(database), 'restored');
  }
  const shelf = join(folder, 'baton/set-aside');
  return {
    spec,
    current: () => databases.map(({ file }) => existsSync(file) && readFileSync(file, 'utf8')),
    shelved: () =>
      readdirSync(shelf)
        .map((name) => readFileSync(join(shelf, name), 'utf8'))
        .sort(),
  };
}

test('what is replaced is set aside unless it is empty, and an undo brings it back', async () => {
  const { spec, current, shelved } = prepare({ a: 'old', b: undefined, c: formatDatabaseFile(SCHEMA) });
  const swap = new Swap(spec);
  await swap.setAside();
  swap.place();
  expect([current(), shelved()]).toEqual([['restored', 'restored', 'restored'], ['old']]);
  swap.undo();
  expect([current(), shelved()]).toEqual([['old', false, false], []]);
});

test('a conversion that was cut short leaves nothing that the agent would go back to', async () => {
  const { spec, current, shelved } = prepare({ a: 'old' });
  const database = spec.databases[0]!;
  markConverting(SYSTEM, spec, true);
  keepAsPrevious(SYSTEM, database, { kind: 'unplaced', hasContent: true });
  writeFileSync(`${database.file}.next`, 'converted');
  moveDurably(`${database.file}.next`, database.file);

  const swap = new Swap(spec);
  await swap.setAside();
  swap.place();
  expect([current(), shelved()]).toEqual([['restored'], ['converted', 'old']]);
  expect([readPrevious(SYSTEM, database), isConverting(SYSTEM, spec)]).toEqual([undefined, false]);
  swap.undo();
  expect(current()).toEqual(['old']);
});
