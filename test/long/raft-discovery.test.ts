import { expect, test } from 'vitest';
import { awaitRaft } from '../../orchestrator/lab/raft';
import { awaitProblems, examine, run } from '../cluster/raft';
import { labForTest, sh } from '../cluster/steps';
import { onAll } from '../servers/servers';

test('a cluster is found with no Pacemaker, through a lost gateway, and at IPv6 addresses in other files', async () => {
  const lab = await labForTest({ raft: true, northd: false });
  await onAll(lab, 'rm /usr/sbin/cibadmin /usr/sbin/crm_*');
  await awaitProblems(lab, 'n2', []);
  expect(await run(lab, 'n2', 'runuser -u operator -- baton status')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('root'),
  });
  expect(await run(lab, 'hub', 'baton schema diff --via n2')).toMatchObject({ exitCode: 0 });

  await sh(
    lab,
    'hub',
    'baton status --via n3 --watch --interval 1s --json >/tmp/watch 2>&1 & echo $! >/tmp/pid',
  );
  const awaitLine = (pattern: string) =>
    sh(
      lab,
      'hub',
      `timeout 40 sh -c 'until tail -n 1 /tmp/watch | grep -q "${pattern}"; do sleep 0.3; done' || { cat /tmp/watch >&2; false; }`,
    );
  await awaitLine('health.:.healthy');
  await lab.powerOff('n3');
  await awaitLine('degraded.*code.:.offline.,.node.:.n3');
  await awaitProblems(lab, 'n2', ['offline n3']);
  await lab.powerOn('n3');
  await awaitLine('health.:.healthy');
  await sh(lab, 'hub', 'kill $(cat /tmp/pid)');

  await Promise.all(lab.nodes.map((node) => lab.stopCluster(node)));
  await onAll(lab, 'rm /var/lib/ovn/*.db');
  await awaitProblems(lab, 'n2', ['no-data', 'no-file n2']);
  expect(await run(lab, 'n1', 'baton status')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/cibadmin is not installed.*no clustered \(RAFT\) OVN database/),
  });

  for (const node of lab.nodes) {
    const addresses =
      's/cluster-\\(local\\|remote\\)-addr=192.0.2.\\(.\\)/cluster-\\1-addr=[2001:db8::\\2]/g';
    const files = 's,="--,="--db-nb-file=/var/lib/north.db --db-sb-file=/var/lib/south.db --,';
    await sh(lab, node, `ip address add 2001:db8::${node.slice(1)}/64 dev eth0 nodad`);
    await sh(lab, node, `sed -i -e '${addresses}' -e '${files}' /etc/default/ovn-central`);
    await lab.startCluster(node);
    await awaitRaft(lab, [node]);
  }
  await lab.stopCluster('n3');
  const { databases, problems } = await awaitProblems(lab, 'n3', ['stopped n3']);
  expect(databases.sb?.voters[0]).toMatchObject({ address: 'tcp:[2001:db8::1]:6644', node: 'n1' });
  await sh(lab, 'n1', problems[0]?.mend ?? 'false');
  await sh(lab, 'n3', 'baton restart --yes --order 2001:db8::2');
  expect((await examine(lab, 'n3')).found).toEqual(['would-found n1']);
  expect(await sh(lab, 'n1', 'baton history')).toContain('baton restart on n3');
});
