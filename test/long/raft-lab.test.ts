import { describe, expect, test } from 'vitest';
import { runDemo } from '../../orchestrator/demo/demo';
import { awaitRaft, findLeader } from '../../orchestrator/lab/raft';
import {
  converged,
  eventually,
  expectNothingLost,
  formatPause,
  labForTest,
  ledgerForTest,
  sh,
} from '../cluster/steps';
import { SERVER } from '../servers/servers';

describe.for([
  { title: 'three plain nodes', options: {} },
  { title: 'five with TLS', options: { nodes: 5, tls: true } },
  { title: 'three servers', options: { system: SERVER } },
])('a RAFT lab of $title', ({ options }) => {
  test('takes writes through a stop, a crash and a power cut of its leader, and a cut of all', async () => {
    const began = performance.now();
    const lab = await labForTest({ raft: true, ...options });
    console.log(`Up in ${Math.round(performance.now() - began)} ms`);
    const expectNorthd = () =>
      sh(lab, 'hub', `ovn-nbctl ${lab.keyOptions.join(' ')} --db=${lab.remote('nb')} -t 20 --wait=sb ls-add`);
    const leader = () =>
      eventually(async () => (await findLeader(lab, 'sb')) ?? expect.fail('there is no leader'), 10_000);
    const ledger = await ledgerForTest(lab);
    await expectNorthd();
    expect(await sh(lab, 'n2', 'pgrep -c "corosync|pacemaker" || :')).toBe('0');
    expect(await sh(lab, 'n2', 'systemctl show -p LoadState --value ovn-northd')).toBe('loaded');

    await lab.stopCluster('n1');
    expect(await sh(lab, 'n1', 'pgrep -c "ovsdb-server|ovn-northd" || :')).toBe('0');
    await ledger.progress();
    await lab.startCluster('n1');
    await awaitRaft(lab);

    await sh(lab, await leader(), 'kill -KILL $(cat /run/ovn/ovnsb_db.pid)');
    await awaitRaft(lab);
    const cut = await leader();
    await lab.powerOff(cut);
    await ledger.progress();
    await Promise.all(lab.nodes.map((node) => lab.powerOff(node)));
    await Promise.all(lab.nodes.map((node) => lab.powerOn(node)));
    await awaitRaft(lab);
    await expectNorthd();

    if (!options.system) await converged(lab, 10_000);
    const report = await expectNothingLost(ledger);
    console.log(formatPause(report));
    expect(report.databases[1].auditedOn).toBe(await leader());
  });
});

test('the demo passes on a RAFT cluster', async () => {
  const lines: string[] = [];
  expect(await runDemo({ raft: true }, (line) => lines.push(line)), lines.join('\n')).toBe(true);
  expect(lines).toContainEqual(expect.stringMatching(/Leaders +Northbound on n\d, Southbound on n\d/));
});
