import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { formatDatabaseFile } from '../../../../agents/lib/ovsdb/database-file';
import { HeldFile, type Wipe } from '../../../../agents/lib/ovsdb/wipes';
import { POSITION_KEY } from '../../../../schemas/position';
import { PLACE, SCHEMA } from '../../../orchestrator/snapshots/databases';
import { folderForTest, id } from '../../../orchestrator/snapshots/rehearsal/databases';
import { placed } from '../../member/rules/build';

const [FIRST, SECOND] = [placed('1.0').record, placed('2.0').record];
const fill = (record, name = 'item') => ({
  Item: { [id(1)]: { name } },
  Global: { [id(0)]: record ? { external_ids: ['map', [[POSITION_KEY, JSON.stringify(record)]]] } : {} },
});
const WIPE = { Item: { [id(1)]: null }, Global: { [id(0)]: null } };
const format = (...records) => Buffer.from(formatDatabaseFile(SCHEMA, ...records));

function hold(bytes: Buffer) {
  const file = join(folderForTest(), 'held.db');
  writeFileSync(file, bytes);
  const held = new HeldFile({ ...PLACE, file });
  onTestFinished(() => held.close());
  async function find() {
    let found: Wipe[] | undefined;
    await held.onWipes((wipes) => Promise.resolve(void (found = wipes)));
    return found;
  }
  return { file, held, find };
}

test('each wipe is found once, and what came before it is copied even after a compaction', async () => {
  const { file, held, find } = hold(format(fill(FIRST), WIPE, fill(SECOND), WIPE, fill(SECOND)));
  expect(held.isReplaced()).toBe(false);
  writeFileSync(`${file}.tmp`, format(fill(SECOND)));
  renameSync(`${file}.tmp`, file);
  expect(held.isReplaced()).toBe(true);

  const wipes = await find();
  expect(wipes).toMatchObject([{ record: FIRST }, { record: SECOND }]);
  expect(await find()).toBeUndefined();
  await held.copyBefore(wipes![0]!, `${file}.kept`);
  expect(readFileSync(`${file}.kept`)).toEqual(format(fill(FIRST)));
});

test('a wipe is found wherever a look finds the file to end', async () => {
  const [before, whole] = [format(fill(FIRST)), format(fill(FIRST), WIPE)];
  for (let end = before.length; end < whole.length; end++) {
    const { file, find } = hold(whole.subarray(0, end));
    expect((await find()) ?? []).toEqual([]);
    appendFileSync(file, whole.subarray(end));
    expect(await find(), `at byte ${end}`).toMatchObject([{ record: FIRST }]);
  }
});

test('a wipe that could not be seen to is given again', async () => {
  const { held, find } = hold(format(fill(FIRST), WIPE));
  await expect(held.onWipes(() => Promise.reject(new Error('no room')))).rejects.toThrow('no room');
  expect(await find()).toHaveLength(1);
});

test("neither a client's text nor a wipe outside a history counts", async () => {
  expect(await hold(format(fill(FIRST, JSON.stringify(WIPE)))).find()).toBeUndefined();
  expect(await hold(format(fill(undefined), WIPE, fill(FIRST))).find()).toEqual([]);
  const adopted = fill(placed('1.0', { history: 'other' }).record);
  expect(await hold(format(fill(FIRST), WIPE, fill(undefined), WIPE, adopted)).find()).toEqual([]);
});
