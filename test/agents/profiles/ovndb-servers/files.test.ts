import { spawn } from 'node:child_process';
import {
  mkdirSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Deadline } from '../../../../agents/lib/system/deadline';
import { locateDatabase, settleFiles } from '../../../../agents/profiles/ovndb-servers/files';
import { ovnFolders } from '../../../../agents/lib/ovsdb/ovn-layout';
import { folderForTest } from '../../../orchestrator/snapshots/rehearsal/databases';

const [ETC, VAR] = ['/etc/ovn/ovnnb_db.db', '/var/lib/ovn/ovnnb_db.db'];
const UNIT = '/usr/lib/systemd/system/ovn-northd.service';

/** A system whose ovn-lib names /etc/ovn, and whose units name /var/lib/ovn. */
function buildSystem(files: Record<string, string> = {}, environment = {}) {
  const root = realpathSync(folderForTest());
  const at = (path: string) => join(root, path);
  const write = (path: string, text: string) => {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), text);
  };
  const ovnCtl = at('/usr/share/ovn/scripts/ovn-ctl');
  const unit = (settings: string) =>
    `[Service]\nEnvironment=A=b OVN_DBDIR=/var/lib/ovn\nEnvironmentFile=-${settings}\nExecStart=${ovnCtl}\n`;
  const all = {
    '/proc/1/comm': 'systemd\n',
    '/usr/share/ovn/scripts/ovn-lib': `ovn_rundir=\${OVN_RUNDIR-'${at('/run')}'}\novn_sysconfdir=\${OVN_SYSCONFDIR-'${at('/etc')}'}\n  ovn_dbdir='${at('/etc/ovn')}'`,
    [UNIT]: unit('/etc/sysconfig/ovn'),
    '/usr/lib/systemd/system/ovn-db@.service': unit('/etc/sysconfig/ovn-%i'),
    ...files,
  };
  for (const [path, text] of Object.entries(all)) write(path, text);
  const installation = { folders: ovnFolders(environment, ovnCtl), root };
  const locate = (key = 'nb') => locateDatabase(installation, key).replace(root, '');
  /** The file that a start serves, or why it refuses. */
  const start = () =>
    settleFiles(installation, Deadline.after(10_000)).then(
      () => locate(),
      (error: unknown) => (error as Error).message.replaceAll(root, ''),
    );
  return { at, write, locate, start };
}

test.for<[string, Record<string, string>, string]>([
  ['no data anywhere', {}, VAR],
  ["the units' data", { [VAR]: 'data' }, VAR],
  ["the stock agent's data", { [ETC]: 'data' }, ETC],
  ['an empty file beside the data', { [ETC]: 'data', [VAR]: '' }, ETC],
  ["Baton's folder", { [ETC]: 'data', [VAR]: 'stale', '/etc/ovn/baton/x': '' }, ETC],
  ["Baton's folder, and no file left", { '/etc/ovn/baton/x': '' }, ETC],
  ["Baton's position", { [ETC]: '["baton-position","…"]', [VAR]: 'stale' }, ETC],
  ['what an older OVN left', { [VAR]: 'data', '/etc/openvswitch/ovnnb_db.db': 'stale' }, VAR],
  ['a container, whose units never run', { '/proc/1/comm': 'pacemaker-remot\n' }, ETC],
  [
    'a folder in sysconfig',
    { '/etc/sysconfig/ovn': 'OVN_DBDIR="/srv"\n#OVN_DBDIR=/old' },
    '/srv/ovnnb_db.db',
  ],
  [
    'a folder in a drop-in',
    { '/etc/systemd/system/ovn-northd.service.d/local.conf': 'Environment="OVN_DBDIR=/srv"' },
    '/srv/ovnnb_db.db',
  ],
  [
    "a file in an instance's options",
    { '/etc/sysconfig/ovn-nb': 'ovn_nb_opts="--db-nb-file=/srv/north.db"', '/srv/north.db': 'data' },
    '/srv/north.db',
  ],
])('with %s, the file is the same before and after the first start', async ([, files, file]) => {
  const { locate, start } = buildSystem(files);
  expect([locate(), await start(), await start()]).toEqual([file, file, file]);
});

test('a masked unit still tells where its data is', async () => {
  const { at, start } = buildSystem({ [VAR]: 'data', '/etc/systemd/system/x': '' });
  for (const unit of ['ovn-northd', 'ovn-db@nb'])
    symlinkSync('/dev/null', at(`/etc/systemd/system/${unit}.service`));
  expect(await start()).toBe(VAR);
  expect(readlinkSync(at(ETC))).toBe(at(VAR));
});

test.for([ETC, VAR])('the choice of %s outlasts the file, and a change of the units', async (file) => {
  const { at, write, start, locate } = buildSystem({ [file]: 'data', [file.replace('nb', 'sb')]: 'data' });
  await start();
  rmSync(at(file));
  write('/etc/sysconfig/ovn', 'OVN_DBDIR=/srv');
  expect([locate(), await start()]).toEqual([file, file]);
});

test('two files of one database are refused by name, until one is moved away', async () => {
  const { at, start } = buildSystem({ [ETC]: 'one', [VAR]: 'other' });
  expect(await start()).toBe(
    `${ETC} and ${VAR} are different files of one database: move away what is not to be served`,
  );
  rmSync(at(ETC));
  expect(await start()).toBe(VAR);
});

test('one folder in two places is no rival of itself', async () => {
  const { at, start } = buildSystem({ [VAR]: 'data', '/etc/x': '' });
  symlinkSync(at('/var/lib/ovn'), at('/etc/ovn'));
  expect(await start()).toBe(VAR);
});

test.for<[string, Record<string, string>, string]>([
  ['an older OVN', { '/etc/openvswitch/ovnnb_db.db': 'data' }, '/etc/openvswitch/ovnnb_db.db'],
  ["a container's other folder", { '/proc/1/comm': 'sh', [VAR]: 'data' }, VAR],
  ['the units, where Baton has lost its own', { '/etc/ovn/baton/x': '', [VAR]: 'data' }, VAR],
  ['the units, beside an empty file', { [ETC]: '', [VAR]: 'data' }, VAR],
])('it does not start empty beside the data of %s', async ([, files, data]) => {
  const { at, start } = buildSystem(files);
  expect(await start()).toMatch(new RegExp(`${ETC}.*${data}|${data}.*${ETC}`));
  mkdirSync(at('/etc/ovn'), { recursive: true });
  rmSync(at(ETC), { force: true });
  symlinkSync(at(data), at(ETC));
  expect(await start()).toBe(data);
});

test("the stock agent's backup keeps its file, unless the units have written theirs since", async () => {
  const { at, start } = buildSystem({ [ETC]: 'one', [VAR]: 'other', '/etc/ovn/ovnnb-active.conf': 'tcp:…' });
  utimesSync(at(ETC), 2000, 2000);
  expect(await start()).toContain('different files');
  utimesSync(at(VAR), 1000, 1000);
  expect(await start()).toBe(ETC);
});

test.skipIf(process.platform !== 'linux')(
  "the stock agent's master keeps the file that it serves",
  async () => {
    const { at, write, start } = buildSystem({ [ETC]: 'one', [VAR]: 'other' });
    const server = spawn('tail', ['-f', at(ETC)], { stdio: 'ignore' });
    onTestFinished(() => void server.kill());
    write('/run/ovnnb_db.pid', `${server.pid}\n`);
    expect(await start()).toBe(ETC);
  },
);

test('a folder that the environment names is the only one', async () => {
  const given = realpathSync(folderForTest());
  expect(await buildSystem({ [VAR]: 'data' }, { OVN_DBDIR: given }).start()).toBe(join(given, 'ovnnb_db.db'));
});
