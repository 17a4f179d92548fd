import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { afterAll, expect, test } from 'vitest';
import { ovnFolders, readNorthdOptions } from '../../../../agents/lib/ovsdb/ovn-layout';

const root = mkdtempSync(join(tmpdir(), 'baton-layout-'));
afterAll(() => rmSync(root, { recursive: true }));

function write(path: string, text = '') {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text);
  return join(root, path);
}

for (const [library, prefix] of [
  ['/usr/share/ovn/scripts/ovn-lib', 'ovn_'],
  ['/usr/share/openvswitch/scripts/ovs-lib', ''],
] as const) {
  test
    .skipIf(!existsSync(library))
    .for([{}, { OVN_SYSCONFDIR: '/a', OVS_SYSCONFDIR: '/b', OVN_RUNDIR: '/c' }])(
    `the folders are those that a shell gets from ${library} with %j`,
    async (env) => {
      const names = ['dbdir', 'rundir', 'logdir', 'etcdir', 'datadir'].map((name) => `$${prefix}${name}`);
      const { stdout } = await execa('sh', ['-c', `. ${library}; echo ${names.join(' ')}`], { env });
      const { data, run, log, settings, schemas } = ovnFolders(env, join(dirname(library), 'ovn-ctl'));
      expect([data, run, log, settings, schemas].join(' ')).toBe(stdout);
    },
  );
}

test('a build with a prefix has its own folders, also by way of a link', () => {
  const lines = ["ovn_logdir=${OVN_LOGDIR-'/opt/log'}  # x", "ovn_rundir=${OVN_RUNDIR-'/opt/run'}"];
  write('opt/scripts/ovn-lib', [...lines, 'ovn_dbdir=$OVN_DBDIR', "    ovn_dbdir='/opt/etc/ovn'"].join('\n'));
  write('opt/ovn-nb.ovsschema');
  const script = write('opt/scripts/ovn-ctl');
  const link = join(dirname(write('openvswitch/scripts/ovs-lib')), 'ovn-ctl');
  symlinkSync(script, link);
  const folders = { data: '/opt/etc/ovn', run: '/opt/run', log: '/opt/log', schemas: join(root, 'opt') };
  for (const path of [script, link]) expect(ovnFolders({}, path)).toMatchObject(folders);
});

test('with nothing installed, the path tells the layout', () => {
  expect(ovnFolders({}, '/absent/ovn/scripts/ovn-ctl')).toMatchObject({ data: '/var/lib/ovn' });
  expect(ovnFolders({}, '/absent/openvswitch/scripts/ovn-ctl')).toMatchObject({
    data: '/etc/openvswitch',
    run: '/var/run/openvswitch',
    schemas: '/absent/openvswitch',
  });
});

test("northd's options are the words of ovn-ctl's file, if there is one", () => {
  const folders = ovnFolders({ OVN_SYSCONFDIR: join(root, 'etc') });
  expect(readNorthdOptions(folders)).toBeUndefined();
  write('etc/ovn/ovn-northd-db-params.conf', '# ours\n --ovnnb-db=unix:/a # north\r\n\t--n-threads=2 \n');
  expect(readNorthdOptions(folders)).toEqual(['--ovnnb-db=unix:/a', '--n-threads=2']);
});
