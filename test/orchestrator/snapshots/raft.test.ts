import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { putRecord } from '../../../orchestrator/backends/raft/store';
import { createSnapshot } from '../../../orchestrator/snapshots/create';
import { diffByName } from '../../../orchestrator/snapshots/diff';
import { listSnapshots } from '../../../orchestrator/snapshots/list';
import { add } from '../../../orchestrator/snapshots/locations/change';
import { pruneSnapshots } from '../../../orchestrator/snapshots/prune';
import { formatRehearsal } from '../../../orchestrator/snapshots/rehearsal/format';
import { rehearse } from '../../../orchestrator/snapshots/rehearsal/rehearse';
import { verifyByName } from '../../../orchestrator/snapshots/verify';
import { identifySchema, parseSchema } from '../../../schemas/ovsdb-schema';
import { RaftCluster } from '../../raft-cluster';
import { folderForTest } from './rehearsal/databases';

let site: RaftCluster;
beforeAll(async () => {
  site = await RaftCluster.up({ electionTimer: 3000 });
  return () => site.down();
});

const query = async (file: string, table: string, column: string): Promise<string> => {
  const select = JSON.stringify(['OVN_Northbound', { op: 'select', table, where: [], columns: [column] }]);
  return (await execa('ovsdb-tool', ['query', file, select])).stdout;
};

test('a snapshot keeps UUIDs and none of the records, and is listed, verified, compared and pruned', async () => {
  const raft = site.enter('n2');
  const path = join(site.folder, 'snapshots');
  await add('disk', { path, copies: 1, default: true, json: true });
  const uuid = await site.ctl('nb', 'create', 'Logical_Switch', 'name=before');
  await raft.store.change('ovn-raft', (seen) => [...raft.takeOut(seen, 'n3'), ...putRecord('update', [])]);

  const created = await createSnapshot(await raft.observe(), { reason: 'manual', name: 'one' });
  expect(created).toMatchObject({ location: 'disk', databases: ['nb', 'sb'] });
  const file = join(path, 'ovn-raft/one/nb.db');
  expect(await query(file, 'Logical_Switch', '_uuid')).toContain(uuid);
  expect(await query(file, 'NB_Global', 'external_ids')).not.toContain('baton');
  const { good, databases } = await verifyByName('one', { deep: true });
  const installed = parseSchema(readFileSync('/usr/share/ovn/ovn-nb.ovsschema', 'utf8'));
  expect([good, databases[0]?.schema]).toEqual([true, identifySchema(installed)]);

  expect(await diffByName('one', undefined, { limit: 9 })).toMatchObject({ identical: true });
  await site.ctl('nb', 'ls-add', 'after');
  expect((await diffByName('latest', undefined, { limit: 9 })).databases[0]?.tables).toMatchObject([
    { table: 'Logical_Switch', onlyInA: 0, onlyInB: 1, rows: [{ name: { name: 'after' } }] },
  ]);

  await createSnapshot(await raft.observe(), { reason: 'manual', name: 'two' });
  await createSnapshot(await raft.observe(), { reason: 'manual', name: 'foreign' });
  const manifest = join(path, 'ovn-raft/foreign/manifest.json');
  writeFileSync(manifest, readFileSync(manifest, 'utf8').replace(/"clusterId": "/, '$&other'));
  await pruneSnapshots(await raft.observe(), { keep: 1, location: 'disk' });
  const { snapshots } = await listSnapshots(await raft.observe(), { location: 'disk' });
  expect(snapshots.map(({ name }) => name)).toEqual(['foreign', 'two']);
});

test('a rehearsal sees no change in `ephemeral`, and finds rows that break an index', async () => {
  const raft = site.enter('n2');
  await site.stop('n3');
  expect(await rehearse(await raft.observe(), { node: 'n3' })).toMatchObject({ identical: true });

  const folder = join(folderForTest(), 'schemas');
  mkdirSync(folder);
  const write = (indexes: string[][]): void => {
    for (const key of ['nb', 'sb']) {
      const schema = JSON.parse(readFileSync(`/usr/share/ovn/ovn-${key}.ovsschema`, 'utf8'));
      schema.version = '99.0.0';
      if (key === 'nb') schema.tables.Logical_Switch.indexes = indexes;
      writeFileSync(join(folder, `ovn-${key}.ovsschema`), JSON.stringify(schema));
    }
  };
  await site.ctl('nb', '--add-duplicate', 'ls-add', 'twin', '--', '--add-duplicate', 'ls-add', 'twin');
  write([]);
  const fine = await rehearse(await raft.observe(), { folder });
  expect(fine).toMatchObject({ identical: false, losesData: false, problems: [] });
  expect(fine.databases[1]?.changes.map(({ kind }) => kind)).toEqual(['version-changed']);
  expect(formatRehearsal(fine).join('\n')).not.toMatch(/promote/i);
  write([['name']]);
  const { problems, databases } = await rehearse(await raft.observe(), { folder });
  expect([problems[0]?.code, databases[0]?.blockers[0]?.rule]).toEqual(['conversion-blocked', 'index']);
});

test('without a majority no snapshot is taken', async () => {
  await site.stop('n1');
  await expect(createSnapshot(await site.enter('n2').observe(), { reason: 'manual' })).rejects.toThrow(
    'there is no majority',
  );
});
