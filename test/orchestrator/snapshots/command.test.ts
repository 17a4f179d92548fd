import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test, vi } from 'vitest';
import { formatDatabaseFile } from '../../../agents/lib/ovsdb/database-file';
import { describeFile } from '../../../orchestrator/snapshots/check';
import { readPlainFile } from '../../../orchestrator/snapshots/files/copy';
import { scanDatabase } from '../../../orchestrator/snapshots/files/scan';
import { Pruning, SnapshotDiff, SnapshotList, Verification } from '../../../schemas/snapshot';
import { Status } from '../../../schemas/status';
import { buildCib, buildClone, HAS_PACEMAKER, useCib } from '../cib-file';
import { useRunningCib } from '../operations/switchover/running-cib';
import { folderForTest, id } from './rehearsal/databases';
import { BATON_FILE } from '../cli/terminal/pty';
import { PLACE, positioned, SCHEMA } from './databases';

const baton = (...words: string[]) =>
  execa(process.execPath, [BATON_FILE, 'snapshot', ...words], { reject: false });

async function writeSnapshot(
  folder: string,
  { daysAgo = 0, reason = 'manual', later = [] as object[] } = {},
) {
  mkdirSync(folder, { recursive: true });
  const file = join(folder, 'test.db');
  writeFileSync(
    file,
    formatDatabaseFile(
      SCHEMA,
      {
        Global: { [id(0)]: positioned('2.1') },
        Item: { [id(1)]: { name: 'one' } },
      },
      ...later,
    ),
  );
  const expected = { key: 'test', name: 'Test', file: 'test.db', table: 'Global', column: 'external_ids' };
  const databases = [describeFile(expected, await scanDatabase(readPlainFile(file), PLACE))];
  const created = new Date(Date.now() - daysAgo * 86_400_000).toISOString();
  const manifest = {
    format: 1,
    resource: 'ovn',
    created,
    reason,
    by: 'ada',
    baton: '0.1.0',
    source: 'n2',
    databases,
  };
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify(manifest));
  return folder;
}

const edit = (name: string, from: string | RegExp, to: string) => (folder: string) =>
  writeFileSync(join(folder, name), readFileSync(join(folder, name), 'utf8').replace(from, to));

function linkOut(folder: string) {
  cpSync(join(folder, 'test.db'), join(folder, '../outside.db'));
  rmSync(join(folder, 'test.db'));
  symlinkSync('../outside.db', join(folder, 'test.db'));
}

test('a folder is verified without a cluster', async () => {
  const { exitCode, stdout } = await baton('verify', await writeSnapshot(folderForTest()));
  expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/test +Test 1.0.0 +at 2.1 .*\n.*: good$/)]);
});

test.each([
  ['a changed row', edit('test.db', 'one', 'two'), 'corrupted', 'does not match its checksum'],
  ['a cut file', edit('test.db', /..\n$/, ''), 'corrupted', 'bytes'],
  ['a longer file', edit('test.db', /$/, 'x'), 'corrupted', 'it is longer'],
  ['a missing file', (folder) => rmSync(join(folder, 'test.db')), 'unreadable', 'ENOENT'],
  ['another checksum', edit('manifest.json', /sha256":"./, 'sha256":"x'), 'corrupted', 'checksum'],
  ['another position', edit('manifest.json', '"term":2', '"term":3'), 'corrupted', 'another position'],
  ['a cut manifest', edit('manifest.json', /.$/, ''), 'corrupted', 'not JSON'],
  ['no databases', edit('manifest.json', /\[.*\]/, '[]'), 'corrupted', 'databases is missing or invalid'],
  ['a later format', edit('manifest.json', '"format":1', '"format":2'), 'unknown-format', 'format 2'],
  ['a relative path', edit('manifest.json', 'test.db', '../outside.db'), 'names-outside', '../outside.db'],
  ['an absolute path', edit('manifest.json', 'test.db', '/outside.db'), 'names-outside', '/outside.db'],
  ['the folder above', edit('manifest.json', 'test.db', '..'), 'names-outside', '".."'],
  ['a link', linkOut, 'unreadable', 'is a link'],
])('a snapshot with %s is bad', async (_, spoil, code, why) => {
  const folder = await writeSnapshot(join(folderForTest(), 'snapshot'));
  spoil(folder);
  const { exitCode, stdout } = await baton('verify', folder, '--json');
  expect(exitCode).toBe(1);
  expect(Verification.parse(JSON.parse(stdout))).toMatchObject({
    good: false,
    copies: [{ problem: { code, why: expect.stringContaining(why) } }],
  });
});

test('two folders are compared without a cluster, and no value but a name is shown', async () => {
  const a = await writeSnapshot(join(folderForTest(), 'a'), {
    later: [{ Item: { [id(2)]: { name: 'two' } } }],
  });
  const changes = {
    [id(1)]: { external_ids: ['map', [['key', 'secret']]] },
    [id(3)]: { name: 'x\ny' },
    [id(4)]: {},
  };
  const b = await writeSnapshot(join(folderForTest(), 'b'), { later: [{ Item: changes }] });
  expect((await baton('diff', a, b, '--limit', '1')).stdout.split('\n').slice(4)).toEqual([
    'test Item: -1 +2 ~1',
    `  ~ ${id(1)} name="one" (external_ids)`,
    `  - ${id(2)} name="two"`,
    `  + ${id(3)} name="x\\ny"`,
    '  and 1 more: see --limit',
  ]);
  const diff = async (...words: string[]) =>
    SnapshotDiff.parse(JSON.parse((await baton('diff', '--json', ...words)).stdout));
  expect(await diff(a, a)).toMatchObject({ identical: true, databases: [{ key: 'test', tables: [] }] });
  expect(await diff(b, a)).toMatchObject({
    identical: false,
    databases: [{ tables: [{ table: 'Item', onlyInA: 2, onlyInB: 1, changed: 1, rows: { length: 4 } }] }],
  });
  edit('test.db', 'two', 'owt')(a);
  expect(await baton('diff', a, b)).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining('a cannot be compared'),
  });
});

test.each([
  [['diff', 'x', '--limit', '-1'], 'whole number'],
  [['prune'], 'say what is to go'],
  [['prune', 'x', '--keep', '1'], 'say what is to go'],
  [['prune', '--keep', '0'], 'from 1 on'],
  [['prune', '--older-than', '30'], 'such as 90m'],
  [['create', 'latest'], 'choose another name'],
  [['create', '../x'], 'cannot name a snapshot'],
  [['verify', '/nonexistent/x'], 'is not a snapshot'],
])('%j is wrong usage', async (words, advice) => {
  expect(await baton(...words)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(advice) });
});

describe.skipIf(!HAS_PACEMAKER)("in a location (needs Pacemaker's tools)", () => {
  function useLocation() {
    const [path, data] = [folderForTest(), folderForTest()];
    const locations = [{ name: 'local', kind: 'directory', path, copies: 1 }];
    useCib(
      buildCib({
        resources: buildClone('ovn'),
        records: { 'baton-locations-ovn': { format: 1, default: 'local', locations } },
      }),
    );
    vi.stubEnv('OVN_DBDIR', data);
    return { store: join(path, 'ovn'), data };
  }
  const list = async () => SnapshotList.parse(JSON.parse((await baton('list', '--json')).stdout));

  test('the half-written is not listed, the damaged is a problem, and kept files are', async () => {
    const { store, data } = useLocation();
    await writeSnapshot(join(store, 'whole'), { daysAgo: 1 });
    rmSync(join(await writeSnapshot(join(store, 'half')), 'manifest.json'));
    edit('manifest.json', /.$/, '')(await writeSnapshot(join(store, '29990101T000000Z-manual-0000')));
    mkdirSync(join(data, 'baton/set-aside'), { recursive: true });
    for (const name of [
      '20200101T000000.000Z-ovnnb_db.db',
      '20200101T000002.000Z-ovnsb_db.db',
      '20200101T000001.000Z-old-ovnnb_db.db',
    ])
      writeFileSync(join(data, 'baton/set-aside', name), 'junk');

    const kept = `20200101T000000.000Z-set-aside-${hostname()}`;
    expect(await list()).toMatchObject({
      snapshots: [
        { name: 'whole', location: 'local' },
        { name: kept, location: null, databases: ['nb', 'sb'], bytes: 8 },
      ],
      problems: [{ code: 'corrupted' }],
    });
    expect(await baton('verify', 'latest')).toMatchObject({
      exitCode: 1,
      stdout: expect.stringMatching(/^2999/),
    });
    expect(await baton('verify', kept)).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('nb is damaged'),
    });
    expect(await baton('verify', 'half')).toMatchObject({ exitCode: 2 });
  });

  /** Sets a file aside, and gives the name of a set that begins with it. */
  function keep(data: string, second: number, key: string, text: string, written = second) {
    const stamp = `20200101T0000${second}.000Z`;
    const file = join(data, 'baton/set-aside', `${stamp}-ovn${key}_db.db`);
    mkdirSync(join(file, '..'), { recursive: true });
    writeFileSync(file, text);
    const time = new Date(Date.UTC(2020, 0, 1, 0, 0, written));
    utimesSync(file, time, time);
    return `${stamp}-set-aside-${hostname()}`;
  }

  test('files from two moments are two sets, and delete dismisses just the one named', async () => {
    const { store, data } = useLocation();
    await writeSnapshot(join(store, 'whole'));
    const [first, second] = [keep(data, 10, 'nb', 'junk'), keep(data, 40, 'sb', 'junk')];
    keep(data, 59, 'nb', 'junk', 39);
    expect((await list()).snapshots.slice(1)).toMatchObject([
      { name: second, databases: ['nb', 'sb'] },
      { name: first, databases: ['nb'] },
    ]);
    expect(await baton('delete', second)).toMatchObject({ exitCode: 3 });
    expect(await baton('delete', second, 'other', '--yes')).toMatchObject({ exitCode: 2 });
    expect(await baton('prune', second, '--yes')).toMatchObject({ exitCode: 2 });
    expect((await list()).snapshots).toHaveLength(3);
    expect(await baton('delete', second, 'whole', '--yes')).toMatchObject({ exitCode: 0 });
    expect((await list()).snapshots).toMatchObject([{ name: first }]);
    expect(readdirSync(join(data, 'baton/set-aside'))).toHaveLength(1);
  });

  // A file is its database, the second at which it was kept, and its term. Without a term, its member does not report it.
  test.each([
    ['two terms', 'nb:10:a sb:11:b', { 10: ['nb'], 11: ['sb'] }],
    ['a file that is no suspect before one that is', 'nb:10 sb:11:a', { 10: ['nb'], 11: ['sb'] }],
    ['one term, with another file in between', 'nb:10:a nb:20 sb:21:a', { 10: ['nb', 'sb'], 20: ['nb'] }],
  ])('with %s, status and the list mean the same files by a name', async (_, spelling, sets) => {
    const data = folderForTest();
    const suspects = { nb: [], sb: [] };
    const nameOf = (second) => `20200101T0000${second}.000Z-set-aside-${hostname()}`;
    for (const [key, second, tag] of spelling.split(' ').map((file) => file.split(':'))) {
      const [stamp] = keep(data, Number(second), key, 'junk', 9).split('-');
      if (tag) suspects[key].push({ stamp, tag, holds: 'lost', rows: { ACL: 1 } });
    }
    useRunningCib({ suspects }).edit(/(?<=uname=")n2/g, hostname());
    vi.stubEnv('OVN_DBDIR', data);

    const listed = Object.fromEntries(
      (await list()).snapshots.map(({ name, databases }) => [name, databases]),
    );
    expect(listed).toEqual(Object.fromEntries(Object.entries(sets).map(([at, keys]) => [nameOf(at), keys])));
    const status = await execa(process.execPath, [BATON_FILE, 'status', '--json'], { reject: false });
    const named = Status.parse(JSON.parse(status.stdout)).members.flatMap(({ lostWrites }) => lostWrites);
    expect(named.flatMap(({ databases }) => Object.keys(databases))).toHaveLength(
      Object.values(suspects).flat().length,
    );
    for (const { set, databases } of named) expect(listed[set]).toEqual(Object.keys(databases));
  });

  test.each([
    ['a length that runs past its end', /JSON (?=.*\n\{"Item.*first)/, 'JSON 99', 1],
    ['a rotten row', 'first', 'firsT', 1],
    ['a cut tail', /.{9}\n$/, '', 0],
    ['a tail of zeroes', /second.*\n$/, '\0'.repeat(99), 0],
  ])('verifying a kept file with %s', async (_, from, to, exitCode) => {
    const schema = {
      ...SCHEMA,
      name: 'OVN_Northbound',
      tables: { ...SCHEMA.tables, NB_Global: SCHEMA.tables.Global },
    };
    const rows = ['first', 'second'].map((name, at) => ({ Item: { [id(at + 1)]: { name } } }));
    const text = formatDatabaseFile(schema, { NB_Global: { [id(0)]: {} } }, ...rows).toString();
    expect(await baton('verify', keep(useLocation().data, 10, 'nb', text.replace(from, to)))).toMatchObject({
      exitCode,
      stdout: expect.stringMatching(exitCode === 0 ? /good$/ : /a bad record comes before good ones/),
    });
  });

  test('prune removes just what it showed, and only with consent', async () => {
    const { store } = useLocation();
    for (const daysAgo of [1, 5, 9])
      await writeSnapshot(join(store, `s${daysAgo}`), { daysAgo, reason: 'scheduled' });
    await writeSnapshot(join(store, 'by-hand'), { daysAgo: 20 });
    const prune = async (line: string) =>
      Pruning.parse(JSON.parse((await baton('prune', '--json', ...line.split(' '))).stdout)).removed.map(
        ({ name }) => name,
      );

    expect(await baton('prune', '--keep', '1')).toMatchObject({ exitCode: 3 });
    expect(await prune('--older-than 1w --dry-run')).toEqual(['s9', 'by-hand']);
    expect(readdirSync(store)).toHaveLength(4);
    expect(await prune('--older-than 1h --reason scheduled --yes')).toEqual(['s5', 's9']);
    expect(readdirSync(store).sort()).toEqual(['by-hand', 's1']);
    expect(await prune('s1 --yes')).toEqual(['s1']);
    expect(existsSync(join(store, 's1'))).toBe(false);
  });

  test('without a master there is no snapshot, and the refusal is JSON', async () => {
    useLocation();
    const { exitCode, stdout } = await baton('create', '--json');
    expect([exitCode, JSON.parse(stdout)]).toMatchObject([3, { outcome: 'refused', code: 'no-master' }]);
  });
});
