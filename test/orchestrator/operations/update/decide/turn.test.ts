import { expect, test } from 'vitest';
import { endRecord } from '../../../../../orchestrator/core/update/decide/record';
import { beginRecord, skipNodes } from '../../../../../orchestrator/operations/update/decide/next-record';
import { judgeBefore } from '../../../../../orchestrator/operations/update/decide/turn';
import { buildCluster } from '../../../observed';

test('a hook that reopens a finished update leaves pending a node that it passed over and that is now deferred', () => {
  const cluster = buildCluster({ n1: 'master', n2: 'in-sync', n3: 'offline' });
  const settings = { timeout: 1000, syncTimeout: 1000, allowNoBackup: true };
  const request = { kind: 'hooks' as const, token: 't', by: 'ada', settings, defer: [] };
  const passed = skipNodes(beginRecord(cluster, request), ['n1', 'n2', 'n3']);
  cluster.update = { record: endRecord(passed, cluster.now) };

  const turn = judgeBefore(cluster, { ...request, node: 'n2', hold: 60_000, defer: ['n3'] });
  expect(turn).toHaveProperty(
    'record.nodes.1',
    expect.objectContaining({ node: 'n3', state: 'waiting', deferred: true }),
  );
});
