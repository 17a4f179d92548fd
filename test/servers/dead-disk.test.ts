import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { blocksOf, runBlocks } from '../cluster/runbook';
import { CLONE, eventually, ledgerForTest, memberOf, sh, status } from '../cluster/steps';
import { baton, loseOnlyHolder, servedBy, setUp } from '../long/recovering';
import { DEPLOY, serversWithBaton } from './servers';

async function killDisk(lab: Lab, node) {
  await lab.powerOff(node);
  for (const path of ['/var/lib/ovn', '/var/lib/pacemaker/cib', '/var/lib/corosync', '/etc/corosync']) {
    const folder = lab.diskPath(node, path);
    for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true });
  }
}

test('the dead-disk runbook replaces a node, salvages without it, deletes it and adds another', async () => {
  const lab = await serversWithBaton({ nodes: 4 });
  await runBlocks(lab, DEPLOY.slice(0, 1));
  const section = (heading) => blocksOf('dead-disk.md', heading);
  const [first, remaining] = [
    ['n1', 'n2', 'n3'],
    ['n1', 'n2'],
  ];

  // The spare begins outside the cluster.
  await lab.stopCluster('n4');
  await killDisk(lab, 'n4');
  const [edit, reload] = section('Delete the node').map((block) => block.replaceAll('n3', 'n4'));
  await runBlocks(lab, [edit!, reload!], { nodes: first });
  await Promise.all(first.map((node) => sh(lab, node, 'systemctl stop pacemaker')));
  // While Pacemaker is down: one that started with n4 in its CIB would fence it, and remember it from then on.
  const unlist = `CIB_file=/var/lib/pacemaker/cib/cib.xml cibadmin --delete --scope nodes -X '<node id="4"/>'`;
  await Promise.all(first.map((node) => sh(lab, node, unlist)));
  await Promise.all(first.map((node) => lab.startCluster(node)));
  await sh(lab, 'n1', `pcs stonith update fencing pcmk_host_list='${first.join(' ')}'`);
  await setUp(lab, 2);
  await servedBy(lab, first);

  await killDisk(lab, 'n3');
  const { master } = await servedBy(lab, remaining);
  const ledger = await ledgerForTest(lab);
  expect(await baton(lab, 'n1', 'member', 'forget', 'n3', '--yes')).toMatchObject({ exitCode: 3 });
  expect((await baton(lab, 'n1', 'member', 'reseed', 'n3', '--yes')).stderr).toContain(
    'ssh n3 pcs cluster start',
  );

  // While it cannot copy, not even a move promotes it.
  await eventually(() => sh(lab, 'n1', 'crm_mon -1 | grep -q "OFFLINE: . n3"'));
  await lab.powerOn('n3', { cluster: false });
  await sh(
    lab,
    'n3',
    `nft 'add table inet cut; add chain inet cut out { type filter hook output priority 0; }
          add rule inet cut out tcp dport { 6643, 6644 } reject with tcp reset'`,
  );
  await sh(lab, 'n1', `crm_resource --move --promoted -r ${CLONE} -N n3`);
  const [start, check] = section('Replace the node');
  await runBlocks(lab, [start!], { newNode: 'n3' });
  await eventually(async () => expect(memberOf(await status(lab), 'n3').unfit?.code).toBe('no-data'));
  await sh(lab, 'n1', 'crm_resource --wait --timeout 30s');
  expect((await status(lab)).master).toBe(master);
  await sh(lab, 'n3', 'nft delete table inet cut');
  await runBlocks(lab, [check!]);
  await eventually(async () => expect((await servedBy(lab, first)).master).toBe('n3'));
  await sh(lab, 'n1', `crm_resource --clear -r ${CLONE}`);
  await ledger.progress();
  expect(await ledger.finish({ nodes: first })).toMatchObject({ lost: 0, members: { equal: true } });

  await loseOnlyHolder(lab, 'n3', remaining);
  await runBlocks(lab, section('Salvage'));
  const later = await ledgerForTest(lab);
  await runBlocks(lab, section('Delete the node'), { nodes: remaining });
  expect(await sh(lab, 'n1', 'cibadmin --query')).not.toMatch(/\bn3\b/);
  expect(await sh(lab, 'n1', 'baton member forget n3')).toContain('no record');
  expect(await sh(lab, 'n1', 'baton history --limit 1')).toContain('baton member forget');

  await lab.powerOn('n4', { cluster: false });
  await runBlocks(lab, section('Add another'), { nodes: remaining, newNode: 'n4' });
  const nodes = [...remaining, 'n4'];
  expect(await servedBy(lab, nodes)).toMatchObject({ converged: true });
  await later.progress();
  expect(await later.finish({ nodes })).toMatchObject({ lost: 0, members: { equal: true } });
});
