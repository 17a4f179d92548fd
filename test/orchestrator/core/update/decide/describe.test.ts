import { expect, test } from 'vitest';
import { diagnose } from '../../../../../orchestrator/inspect/status/decide/diagnose';
import { formatStatus } from '../../../../../orchestrator/inspect/status/format';
import { beginRecord } from '../../../../../orchestrator/operations/update/decide/next-record';
import { LEASE_MILLISECONDS } from '../../../../../schemas/update-record';
import { buildCluster, buildFloor, HEALTHY } from '../../../observed';
import { SETTINGS } from '../../../operations/update/decide/model';

function during(
  changes = {},
  members: Record<string, string> = HEALTHY,
  { defer = [] as string[], heartbeat = 0 } = {},
) {
  const cluster = buildCluster(members, { floor: buildFloor('2.0', 'n1') });
  const record = beginRecord(cluster, { kind: 'update', token: 't', by: 'ada', settings: SETTINGS, defer });
  cluster.update = { record: { ...record, ...changes }, heartbeat: cluster.now - heartbeat };
  return cluster;
}

const halted = (code: string) => ({ halted: { code, why: 'it did' } });
const lease = { token: 'l', host: 'n2', since: 0 };

test('an update runs only while its holder is heard from', () => {
  expect(diagnose(during({ lease }))).toMatchObject({
    health: 'healthy',
    update: { state: 'running', holder: 'n2', remedy: null },
  });
  expect(diagnose(during({ lease }, HEALTHY, { heartbeat: LEASE_MILLISECONDS }))).toMatchObject({
    update: { state: 'stopped', holder: null },
    problems: [{ code: 'update-stopped', mend: 'baton update --resume' }],
  });
});

test.for([
  ['resume', halted('command-failed'), HEALTHY, 'baton update --resume'],
  [
    'resume',
    { ...halted('interrupted'), settings: { ...SETTINGS, withheld: ['run'] } },
    HEALTHY,
    'baton update --resume --run COMMAND',
  ],
  [
    'resume',
    { ...halted('loss-not-accepted'), kind: 'rollback' },
    HEALTHY,
    'baton rollback --resume --accept-data-loss',
  ],
  ['abort', halted('master-pinned'), HEALTHY, 'baton update --abort'],
  ['rollback', halted('member-failed'), HEALTHY, 'baton rollback --run COMMAND'],
  ['salvage', halted('no-master'), { n1: 'offline', n2: 'parked unfit' }, 'baton salvage'],
] as const)('status names %s (%#)', ([action, changes, members, command]) => {
  expect(diagnose(during(changes, members)).update?.remedy).toMatchObject({ action, command });
});

test('status names a restore when no member has a copy left', () => {
  const cluster = during(halted('no-master'), { n1: 'parked unfit', n2: 'parked unfit' });
  for (const { report } of cluster.members) report!.databases.sb = { peerPort: 6644 };
  expect(diagnose(cluster).update?.remedy?.action).toBe('restore');
});

test('a pending member is shown as it was last observed, and when', () => {
  const cluster = during({}, { n1: 'master new', n2: 'in-sync new', n3: 'offline' }, { defer: ['n3'] });
  for (const entry of cluster.update!.record.nodes) if (!entry.deferred) entry.state = 'done';
  expect(formatStatus(diagnose(cluster))).toContain('  n3: pending; never observed');
  const schemas = { sb: { version: '1.0.0', hash: 'old' } };
  cluster.members[2]!.lastSeen = { time: '2025-06-01T10:00:00.000Z', schemas, versions: { ovs: '3.1.0' } };
  expect(diagnose(cluster).update?.state).toBe('pending');
  expect(formatStatus(diagnose(cluster))).toContain(
    '  n3: pending; last observed at 2025-06-01T10:00:00.000Z with sb schema 1.0.0, OVS 3.1.0',
  );
});
