import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Deadline } from '../../../../agents/lib/system/deadline';
import {
  formatHelperFile,
  readHelper,
  readInstalledText,
} from '../../../../agents/lib/ovsdb/helper-database';
import { withSession } from '../../../../agents/lib/ovsdb/json-rpc';
import { folderForTest, HAS_OVSDB, serve } from '../../../orchestrator/snapshots/rehearsal/databases';

const identity = { node: 'n1', resource: 'ovn', address: '127.0.0.1', baton: '0.1.0' };

test.skipIf(!HAS_OVSDB).each([
  [{ name: 'A', maxInteger: 2n ** 63n - 1n }, '{"name":"A","maxInteger":9223372036854775807}'],
  [undefined, undefined],
])('ovsdb-server gives the installed schema, if there is one (%#)', async (schema, text) => {
  const folder = folderForTest();
  const file = join(folder, 'helper.db');
  writeFileSync(file, formatHelperFile(identity, { target: 'punix:unused', probeMilliseconds: 0 }, schema));
  const deadline = Deadline.after(30_000);
  await withSession({ path: await serve(folder, file) }, deadline, async (session) => {
    expect(await readHelper(session, deadline)).toEqual(identity);
    expect(await readInstalledText(session, deadline)).toBe(text);
  });
});
