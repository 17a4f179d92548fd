import { mkdirSync, readdirSync, readFileSync, watch, writeFileSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parseCib } from '../../../../agents/lib/cib/cib';
import { formatDatabaseFile } from '../../../../agents/lib/ovsdb/database-file';
import type { Observation } from '../../../../orchestrator/backends/pacemaker/observe';
import { findResource } from '../../../../orchestrator/backends/pacemaker/resource';
import { formatRehearsal } from '../../../../orchestrator/snapshots/rehearsal/format';
import { rehearse } from '../../../../orchestrator/snapshots/rehearsal/rehearse';
import { withScratch } from '../../../../orchestrator/snapshots/files/scratch';
import { parseJson } from '../../../../schemas/json';
import { identifySchema, reduceSchema } from '../../../../schemas/ovsdb-schema';
import { Rehearsal } from '../../../../schemas/rehearsal';
import { hasReleases, releaseFolder } from '../../../shared-data';
import { buildCib, buildClone, useCib } from '../../cib-file';
import { buildCluster } from '../../observed';
import { folderForTest, HAS_OVSDB, id, IDS, POSITIONED, ref } from './databases';

const HERE = hostname();
const listCopies = (folder: string) =>
  readdirSync(folder).filter((name) => name.startsWith('baton-rehearsal'));

const readRelease = (version: string) =>
  Object.fromEntries(
    ['nb', 'sb'].map((key) => [
      key,
      parseJson(readFileSync(join(releaseFolder(version), `ovn-${key}.ovsschema`), 'utf8')),
    ]),
  );

/** This machine as a member whose files hold `rows`. No member has a peer listener. */
function buildNode(
  schemas,
  rows: { nb?: object; sb?: object } = {},
  states: Record<string, string> = { [HERE]: 'master' },
) {
  const [data, scratch] = [folderForTest(), folderForTest()];
  const { text } = buildCib({ resources: buildClone('ovn') });
  useCib({ text });
  vi.stubEnv('OVN_DBDIR', data);
  vi.stubEnv('TMPDIR', scratch);
  onTestFinished(() => void vi.unstubAllEnvs());
  const cluster = buildCluster(states);
  for (const key of ['nb', 'sb']) {
    const content = { [`${key.toUpperCase()}_Global`]: POSITIONED, ...rows[key] };
    writeFileSync(join(data, `ovn${key}_db.db`), formatDatabaseFile(schemas[key], content));
    for (const { report } of cluster.members)
      report!.databases[key]!.live = identifySchema(reduceSchema(schemas[key]));
  }
  const cib = parseCib(text);
  const seen: Observation = { cib, resource: findResource(cib, undefined), cluster };
  return { seen, data, scratch };
}

const small = (version: string, columns = {}) =>
  Object.fromEntries(
    [
      ['nb', 'OVN_Northbound', 'NB_Global'],
      ['sb', 'OVN_Southbound', 'SB_Global'],
    ].map(([key, name, table]) => [
      key,
      { name, version, tables: { [table!]: { columns: { external_ids: IDS, ...columns } } } },
    ]),
  );

function writeFolder(schemas) {
  const folder = join(folderForTest(), 'schemas');
  mkdirSync(folder);
  for (const key of ['nb', 'sb'])
    writeFileSync(join(folder, `ovn-${key}.ovsschema`), `\uFEFF${JSON.stringify(schemas[key])}`);
  return { folder };
}

describe.skipIf(!HAS_OVSDB || !hasReleases)("with ovsdb-tool and OVN's released schemas", () => {
  const chassis = (type: string) => ({
    Chassis: { [id(1)]: { name: 'compute-7', encaps: ['set', [ref(2), ref(3)]] } },
    Encap: {
      [id(2)]: { type, ip: '192.0.2.7', chassis_name: 'compute-7', options: ['map', [['psk', 'hunter2']]] },
      [id(3)]: { type: 'geneve', ip: '192.0.2.7', chassis_name: 'compute-7' },
    },
  });

  test('an stt Encap blocks 25.03 to 25.09, and is named without its options', async () => {
    const { seen, data, scratch } = buildNode(readRelease('25.03.0'), { sb: chassis('stt') });
    const before = readFileSync(join(data, 'ovnsb_db.db'));
    const rehearsal = await rehearse(seen, { folder: releaseFolder('25.09.0') });

    expect(Rehearsal.parse(rehearsal)).toEqual(rehearsal);
    expect(rehearsal.problems.map(({ code }) => code)).toEqual(['conversion-blocked']);
    expect(rehearsal.databases.map(({ blockerCount }) => blockerCount)).toEqual([0, 1]);
    expect(formatRehearsal(rehearsal)).toEqual(
      expect.arrayContaining([
        `  blocked by Encap ${id(2)} chassis_name="compute-7" type="stt" ip="192.0.2.7"`,
        '    type holds "stt", which is not one of "geneve", "vxlan"',
        'The conversion would NOT work.',
      ]),
    );
    expect(JSON.stringify(rehearsal)).not.toContain('hunter2');
    expect(readFileSync(join(data, 'ovnsb_db.db'))).toEqual(before);
    expect(readdirSync(data).sort()).toEqual(['ovnnb_db.db', 'ovnsb_db.db']);
    expect(listCopies(scratch)).toEqual([]);
  });

  test('without one it works, with a warning of the jump', async () => {
    const { seen } = buildNode(readRelease('25.03.0'), { sb: chassis('vxlan') });
    const rehearsal = await rehearse(seen, { folder: releaseFolder('25.09.0') });
    expect(rehearsal).toMatchObject({
      identical: false,
      losesData: false,
      problems: [],
      warnings: [{ code: 'version-jump' }],
    });
    expect(rehearsal.databases[1]!.source).toEqual({ node: HERE, through: 'file' });
  });

  test('going back from 23.09.0 to 23.06.4 lists what would be lost', async () => {
    const bindings = {
      Datapath_Binding: { [id(1)]: { tunnel_key: 1 } },
      MAC_Binding: { [id(2)]: { logical_port: 'p', ip: '192.0.2.1', datapath: ref(1) } },
      FDB: {
        [id(3)]: { mac: 'a', dp_key: 1, port_key: 1, timestamp: 17 },
        [id(4)]: { mac: 'b', dp_key: 1, port_key: 1, timestamp: 0 },
      },
    };
    const { seen } = buildNode(readRelease('23.09.0'), { sb: bindings });
    const rehearsal = await rehearse(seen, { folder: releaseFolder('23.06.4') });
    expect(rehearsal).toMatchObject({
      losesData: true,
      problems: [],
      warnings: [{ code: 'version-downgrade' }],
    });
    expect(rehearsal.databases.map(({ dropped }) => dropped)).toEqual([
      [],
      [{ table: 'FDB', column: 'timestamp', rows: 1, cause: 'removed' }],
    ]);
    expect(formatRehearsal(rehearsal)).toContain(
      '  drops FDB.timestamp in 1 row: the new schema has no such column',
    );
  });
});

describe.skipIf(!HAS_OVSDB)('with ovsdb-tool', () => {
  test('schemas that are the live ones need no copy', async () => {
    const { seen } = buildNode(small('1.0.0'), {}, { other: 'master' });
    const rehearsal = await rehearse(seen, writeFolder(small('1.0.0')));
    expect(rehearsal).toMatchObject({
      identical: true,
      diskBytes: 0,
      promoteTimeoutMilliseconds: 20_000,
      problems: [],
    });
  });

  test.each(['stopped', 'syncing', 'detached'])(
    'the file of a member that is %s is not used',
    async (state) => {
      const { seen, scratch } = buildNode(small('1.0.0'), {}, { [HERE]: state, other: 'master' });
      await expect(rehearse(seen, writeFolder(small('2.0.0')))).rejects.toThrow(
        "cannot get a copy of OVN_Northbound: other's peer listener: other has not reported its peer listener",
      );
      expect(listCopies(scratch)).toEqual([]);
    },
  );

  test.each([
    ['it is empty', formatDatabaseFile(small('1.0.0').nb)],
    ['it is not on the live schema', formatDatabaseFile(small('0.9.0').nb, { NB_Global: POSITIONED })],
    ['cannot compact the copy', 'damaged'],
  ])('a file is passed over with "%s"', async (why, content) => {
    const { seen, data } = buildNode(small('1.0.0'));
    writeFileSync(join(data, 'ovnnb_db.db'), content);
    await expect(rehearse(seen, writeFolder(small('2.0.0')))).rejects.toThrow(`'s file: ${why}`);
  });

  test('bad input is a usage error', async () => {
    const { seen } = buildNode(small('1.0.0'));
    const { nb, sb } = small('2.0.0', { lost: { type: { key: { type: 'uuid', refTable: 'Nowhere' } } } });
    for (const [target, message] of [
      [writeFolder({ nb, sb }), /ovn-nb.ovsschema: ovsdb-tool does not accept it: .*Nowhere/],
      [writeFolder({ nb: small('2.0.0').sb, sb }), /a schema of OVN_Southbound, not of OVN_Northbound/],
      [{ folder: '/nonexistent' }, /not a folder/],
      [{ schemas: [] }, /one schema of OVN_Northbound, and found none/],
      [{ node: 'n9' }, /not a member/],
    ] as [Parameters<typeof rehearse>[1], RegExp][]) {
      await expect(rehearse(seen, target)).rejects.toMatchObject({
        exit: 2,
        message: expect.stringMatching(message),
      });
    }
  });

  test('it is refused with no master, and for the schemas of a stopped member', async () => {
    const { seen } = buildNode(small('1.0.0'), {}, { [HERE]: 'parked', other: 'stopped' });
    await expect(rehearse(seen, writeFolder(small('2.0.0')))).rejects.toMatchObject({
      reason: { code: 'no-master' },
    });
    await expect(rehearse(seen, { node: 'other' })).rejects.toMatchObject({
      reason: { code: 'not-running' },
    });
  });

  test('a signal ends it and removes the copy', async () => {
    const { seen, scratch } = buildNode(small('1.0.0'));
    const target = writeFolder(small('2.0.0'));
    const controller = new AbortController();
    const watcher = watch(scratch, () => controller.abort());
    onTestFinished(() => watcher.close());
    await expect(rehearse(seen, target, controller.signal)).rejects.toMatchObject({ name: 'AbortError' });
    expect(listCopies(scratch)).toEqual([]);
  });
});

test("the scratch folder is private, needs room, and clears away a dead rehearsal's", async () => {
  const { scratch } = buildNode(small('1.0.0'));
  const [dead, alive] = ['baton-rehearsal-99999999-abcdef', `baton-rehearsal-${process.pid}-abcdef`];
  for (const name of [dead, alive]) mkdirSync(join(scratch, name));
  expect((await withScratch(0, (folder) => stat(folder))).mode & 0o777).toBe(0o700);
  await expect(withScratch(2 ** 60, (folder) => stat(folder))).rejects.toMatchObject({
    reason: { code: 'no-room' },
  });
  expect(readdirSync(scratch)).toEqual([alive]);
});
