import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { CLUSTER_MAGIC, formatHeader } from '../../../../agents/lib/ovsdb/database-file';
import { findElectionTimer, findLastIndex, readRaftLog } from '../../../../agents/lib/ovsdb/raft-log';
import { withFile } from '../../../../agents/lib/ovsdb/records';
import { flatten } from '../../../../orchestrator/snapshots/files/flatten';
import { folderForTest, HAS_OVSDB, id } from '../rehearsal/databases';

const schemaOf = (...columns: string[]) => ({
  name: 'Test',
  version: `1.0.${columns.length}`,
  tables: { Item: { columns: Object.fromEntries(columns.map((name) => [name, { type: 'string' }])) } },
});
const item = (at: number, name: string) => ({ Item: { [id(at)]: { name } } });
const entry = (index: number, term: number, rows: object | null, schema: object | null = null) => ({
  ...{ index, term, eid: id(index) },
  data: [schema, rows],
});
const HEADER = {
  ...{ cluster_id: id(90), prev_servers: { [id(91)]: 'tcp:127.0.0.1:1' }, prev_index: 10, prev_term: 1 },
  prev_data: [schemaOf('name', 'old'), item(1, 'a "data":[null,{')],
};

function format(record: object): string {
  const body = `${JSON.stringify(record)}\n`;
  return formatHeader(body.length, createHash('sha1').update(body).digest('hex'), CLUSTER_MAGIC) + body;
}

async function read(records: object[], spoil = (text: string) => text) {
  const [from, to] = [join(folderForTest(), 'from'), join(folderForTest(), 'to')];
  writeFileSync(from, spoil([HEADER, ...records].map(format).join('')));
  const log = await withFile(from, (file) => readRaftLog(file));
  async function names(through?: number): Promise<string[]> {
    await flatten(from, log, to, { through });
    const select = JSON.stringify(['Test', { op: 'select', table: 'Item', where: [], columns: ['name'] }]);
    const [{ rows }] = JSON.parse((await execa('ovsdb-tool', ['query', to, select])).stdout);
    return rows.map(({ name }) => name[0]).sort();
  }
  return { log, names, version: async () => (await execa('ovsdb-tool', ['db-version', to])).stdout };
}

describe.skipIf(!HAS_OVSDB)('a clustered file', () => {
  test('gives neither an entry that was overruled nor, if asked, one that is not committed', async () => {
    const { log, names } = await read([
      ...[entry(11, 1, item(2, 'b')), { commit_index: 11 }, entry(12, 1, item(3, 'overruled'))],
      ...[entry(13, 1, item(4, 'overruled')), { term: 2, vote: id(91) }, entry(12, 2, item(5, 'c'))],
      ...[{ index: 13, term: 2, election_timer: 2000 }, { commit_index: 13 }, entry(14, 2, item(6, 'd'))],
    ]);
    expect([log.commitIndex, findLastIndex(log), findElectionTimer(log)]).toEqual([13, 14, 2000]);
    expect(await names(log.commitIndex)).toEqual(['a', 'b', 'c']);
    expect(await names()).toEqual(['a', 'b', 'c', 'd']);
  });

  test.each([
    ['with its rows', item(1, 'a')],
    ['without them, as from OVS 3.2 on', null],
  ])('is followed through a conversion that was logged %s', async (_, rows) => {
    const { names, version } = await read([
      entry(11, 1, { Item: { [id(1)]: { old: 'x' } } }),
      entry(12, 1, rows, schemaOf('name', 'new', 'newer')),
      entry(13, 1, { Item: { [id(2)]: { name: 'b', new: 'y' } } }),
    ]);
    expect([await names(), await version()]).toEqual([['a', 'b'], '1.0.3']);
    expect([await names(11), await version()]).toEqual([['a'], '1.0.2']);
  });

  test('may have a torn tail, and is damaged where good records follow a bad one', async () => {
    const records = [entry(11, 1, item(2, 'b')), entry(12, 1, item(3, 'spoil')), entry(13, 1, item(4, 'd'))];
    const torn = await read(records, (text) => text.slice(0, -9));
    expect([torn.log.damage, findLastIndex(torn.log)]).toEqual([undefined, 12]);
    const damaged = await read(records, (text) => text.replace('spoil', 'SPOIL'));
    expect(damaged.log.damage).toContain('a bad record comes before good ones');
    expect(await damaged.names()).toEqual(['a', 'b']);
  });
});
