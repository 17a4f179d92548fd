import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runOvsdbTool } from '../../../../agents/lib/ovsdb/ovsdb-tool';
import { Deadline } from '../../../../agents/lib/system/deadline';
import {
  buildSchema,
  folderForTest,
  HAS_OVSDB,
  id,
  writeCompacted,
} from '../../../orchestrator/snapshots/rehearsal/databases';

const withType = (key) => buildSchema({ T: { isRoot: true, columns: { text: { type: { key } } } } });

test.skipIf(!HAS_OVSDB).each([
  [{ type: 'string', maxLength: 4 }, /^constraint violation: a string of length 15 is greater/],
  ['integer', /^syntax error: expected integer$/],
])('a conversion that fails quotes no line of a value (%j)', async (key, why) => {
  const folder = folderForTest();
  const file = await writeCompacted(folder, withType('string'), {
    T: { [id(1)]: { text: 'hunter2\nhunter3' } },
  });
  const schema = join(folder, 'new.ovsschema');
  writeFileSync(schema, JSON.stringify(withType(key)));
  await expect(
    runOvsdbTool(['convert', file, schema, `${file}.new`], Deadline.after(50_000)),
  ).rejects.toThrow(why);
});
