import { expect, test } from 'vitest';
import { deriveParameters, widenTargets } from '../../../../orchestrator/operations/migrate/decide/listeners';
import {
  formatNorthdOptions,
  formatRaftSettings,
  listConnections,
  readSiteOptions,
} from '../../../../orchestrator/operations/migrate/settings';
import { specify } from '../../../../orchestrator/operations/migrate/run';
import { buildMigration } from './build';

const spec = (parameters = {}) => specify({ parameters: { master_ip: '192.0.2.10', ...parameters } });

test.each([
  ['# OVN_CTL_OPTS=--a\n', []],
  ['OVN_CTL_OPTS=--a --b\n', ['--a', '--b']],
  ['OVN_CTL_OPTS=\'--a\'\nOVN_CTL_OPTS="--b \\\n  --c\n --d"\nOTHER=1', ['--b', '--c', '--d']],
])("the site's options in %j", (text, words) => {
  expect(readSiteOptions(text)).toEqual(words);
  const ours = formatRaftSettings(buildMigration(), 'n1', spec(), words);
  expect(readSiteOptions(`${text}\n${ours}\n`)).toEqual(words);
});

test("every member is told of another, after the site's options and before the servers' own", () => {
  const site = ['--db-sb-cluster-remote-addr=198.51.100.1', '--', '-vdbg'];
  const words = (node: string) =>
    /"(.*)"/.exec(formatRaftSettings(buildMigration(), node, spec(), site))![1]!.split(' ');
  expect(
    ['n1', 'n2', 'n3'].map((node) => words(node).findLast((word) => word.includes('sb-cluster-remote-addr'))),
  ).toEqual([2, 3, 1].map((at) => `--db-sb-cluster-remote-addr=192.0.2.${at}`));
  expect(words('n1').slice(-2)).toEqual(['--', '-vdbg']);
});

test('IPv6 members have brackets, and TLS is by database', () => {
  const record = buildMigration({
    members: [1, 2].map((at) => ({ node: `n${at}`, address: `2001:db8::${at}`, files: {} })),
  });
  const secure = spec({ master_ip: '2001:db8::10', sb_master_protocol: 'ssl' });
  expect(listConnections(record, secure)).toEqual({
    nb: 'tcp:[2001:db8::1]:6641,tcp:[2001:db8::2]:6641',
    sb: 'ssl:[2001:db8::1]:6642,ssl:[2001:db8::2]:6642',
  });
  const settings = formatRaftSettings(record, 'n1', secure, []);
  expect(settings).toContain('--db-nb-cluster-local-proto=tcp --db-nb-cluster-local-addr=[2001:db8::1]');
  expect(settings).toContain('--ovn-sb-db-ssl-key=/etc/openvswitch/ovnsb-privkey.pem');
});

test("northd follows the databases, and keeps the site's other words", () => {
  const [toRaft, back] = [buildMigration(), buildMigration({ to: 'pacemaker' })];
  const onRaft = formatNorthdOptions(toRaft, spec(), '--ovnnb-db tcp:192.0.2.10:6641 --n-threads=4 # four\n');
  expect(onRaft).toMatch(
    /^--ovnnb-db=tcp:192.0.2.1:6641,\S+ --ovnsb-db=tcp:192.0.2.1:6642,\S+ --n-threads=4$/,
  );
  expect(formatNorthdOptions(back, spec(), onRaft)).toBe(
    '--ovnnb-db=tcp:192.0.2.10:6641 --ovnsb-db=tcp:192.0.2.10:6642 --n-threads=4',
  );
  const managed = spec({ manage_northd: 'yes', nb_master_protocol: 'ssl' });
  expect(formatNorthdOptions(back, managed, onRaft)).toMatch(
    /^--ovnnb-db=unix:\S+ --ovnsb-db=unix:.* --n-threads=4$/,
  );
  expect(formatNorthdOptions(back, managed, formatNorthdOptions(toRaft, managed, ''))).toBe('');
});

test('only listeners on the VIP are widened, and never into a rival', () => {
  const targets = [
    'pssl:6642:192.0.2.10',
    'ptcp:7000:127.0.0.1',
    'ptcp:7001:192.0.2.10',
    'ptcp:7001',
    'tcp:192.0.2.10:1',
  ];
  expect(widenTargets(targets, '192.0.2.10')).toEqual([['pssl:6642:192.0.2.10', 'pssl:6642:0.0.0.0']]);
  expect(widenTargets(['ptcp:6641:[2001:DB8:0::10]'], '2001:db8::10')[0]![1]).toBe('ptcp:6641:[::]');
});

test("the agent's parameters follow from how a member listens", () => {
  const derive = (words: string[], targets: string[], keys?) =>
    deriveParameters({ key: 'sb', address: 'tcp:192.0.2.1:6644', usualPort: 6642, words, targets, keys });
  expect(derive(['--remote=ptcp:7000:192.0.2.1'], ['ptcp:6642:127.0.0.1'])).toMatchObject({
    pairs: { sb_master_protocol: 'tcp', sb_master_port: '7000' },
  });
  const table = { private_key: '/t/key', certificate: '/t/cert', ca_cert: '/t/ca' };
  expect(
    derive(
      ['--private-key=/own/key', '--ca-cert=db:OVN_Southbound,SSL,ca_cert'],
      ['ptcp:16642', 'pssl:6642'],
      table,
    ),
  ).toEqual({
    kind: 'derived',
    pairs: {
      sb_master_protocol: 'ssl',
      sb_master_port: '6642',
      ovn_sb_db_privkey: '/own/key',
      ovn_sb_db_cert: '/t/cert',
      ovn_sb_db_cacert: '/t/ca',
    },
  });
  expect(derive([], ['ptcp:6642:192.0.2.1'])).toMatchObject({ code: 'listener-conflict' });
});
