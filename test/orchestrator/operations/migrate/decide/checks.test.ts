import { expect, test } from 'vitest';
import { splitAnswers } from '../../../../../orchestrator/core/decide/answers';
import { refuseNode, refuseToRaft } from '../../../../../orchestrator/operations/migrate/decide/checks';
import { specify } from '../../../../../orchestrator/operations/migrate/run';
import { buildCluster, HEALTHY } from '../../../observed';

const spec = (parameters = {}) => specify({ parameters: { master_ip: '192.0.2.10', ...parameters } });

test.each([
  [undefined, buildCluster()],
  ['stock-agent', buildCluster(HEALTHY, { agent: 'stock' })],
  ['unsupported', buildCluster(HEALTHY, { parent: { kind: 'bundle', id: 'ovn-bundle' } })],
  ['too-few-members', buildCluster({ n1: 'master', n2: 'in-sync' })],
  ['not-a-member', buildCluster({ n2: 'master', n3: 'in-sync', n4: 'in-sync' })],
  ['not-converged', buildCluster({ ...HEALTHY, n3: 'syncing' })],
  ['not-converged', buildCluster({ ...HEALTHY, n1: 'parked' })],
  ['not-converged', buildCluster(HEALTHY, { quorum: false })],
  ['schema-skew', buildCluster({ ...HEALTHY, n3: 'in-sync new' })],
  ['unmanaged', buildCluster(HEALTHY, { managed: false })],
  [
    'update-unfinished',
    buildCluster(HEALTHY, { update: { record: { kind: 'update', by: 'ann' } } as never }),
  ],
])('to RAFT, case %#: %s', (code, cluster) => {
  expect(refuseToRaft(cluster, spec(), 'n1')?.code).toBe(code);
});

test('a key that ovn-ctl would take for two words is refused', () => {
  const keyed = spec({ sb_master_protocol: 'ssl', ovn_sb_db_cert: '/etc/my cert.pem' });
  expect(refuseToRaft(buildCluster(), keyed, 'n1')?.why).toContain('/etc/my cert.pem');
});

test.each([
  ['raft', 'idle:ovn-ovsdb-server-nb\nfile:/var/lib/ovn/ovnnb_db.db', undefined],
  ['pacemaker', 'idle:ovn-ovsdb-server-nb', 'no-units'],
  ['raft', 'no-unit:ovn-central', 'no-units'],
  ['raft', 'unmasked:ovn-ovsdb-server-nb', 'units-unmasked'],
  ['pacemaker', 'unmasked:ovn-ovsdb-server-nb', undefined],
  ['raft', 'missing:nft', 'not-installed'],
  ['raft', 'file:/data/$(x)/nb.db', 'unsupported'],
  ['pacemaker', 'rival:/var/lib/ovn/ovnnb_db.db', 'rival-file'],
  ['raft', 'full:/var/lib/ovn', 'no-room'],
  ['raft', 'blocked:192.0.2.2 port 6641', 'port-blocked'],
] as const)('to %s, a node that says %j: %s', (to, said, code) => {
  expect(refuseNode(to, 'n1', splitAnswers(said))?.code).toBe(code);
});
