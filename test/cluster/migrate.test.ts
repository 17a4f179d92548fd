import { expect, test } from 'vitest';
import { findLeader } from '../../orchestrator/lab/raft';
import { addSwitch, expectBackend, findVipNode, ledgerAt, migrate, readRows } from './migrating';
import { blocksOf, runBlocks } from './runbook';
import { deploy, eventually, expectNothingLost, formatPause, labForTest, sh } from './steps';

test("the guide's round trip keeps every row, every write and the configuration", async () => {
  const lab = await labForTest();
  await deploy(lab);
  await sh(lab, 'n1', 'pcs constraint location ovndb_servers-clone prefers n1=1 n2=1 n3=1');
  // Beside the fence device, from which Pacemaker would move a VIP that nothing holds.
  if ((await findVipNode(lab)) !== 'n1') await sh(lab, 'n1', 'baton switchover --to n1 --yes');
  await sh(lab, 'hub', `ovn-nbctl --db=tcp:${lab.vip}:6641 --wait=sb ls-add old -- lsp-add old port`);
  const readConfiguration = async () =>
    (await sh(lab, 'n1', 'pcs resource config; pcs constraint --full')).split('\n').sort();
  const [rows, configuration] = [await readRows(lab, 'n1'), await readConfiguration()];
  const expectRowsKept = async () => {
    const now = await readRows(lab, 'n3');
    expect(new Map([...now].filter(([id]) => rows.has(id)))).toEqual(rows);
  };

  const throughVip = await ledgerAt(lab, lab.vip);
  await runBlocks(lab, blocksOf('migrate.md', 'To RAFT'));
  await expectBackend(lab, 'raft');
  await expectRowsKept();
  console.log(`To RAFT: ${formatPause(await expectNothingLost(throughVip))}`);

  // The VIP serves both databases' leader-only clients when its own node leads neither.
  const holder = await findVipNode(lab);
  await sh(lab, holder, 'systemctl restart ovn-ovsdb-server-nb ovn-ovsdb-server-sb');
  await eventually(async () => {
    for (const key of ['nb', 'sb'] as const)
      expect([holder, undefined]).not.toContain(await findLeader(lab, key));
    await addSwitch(lab);
    await sh(lab, holder, `ovn-sbctl --db=tcp:${lab.vip}:6642 --timeout=5 set SB_Global . external_ids:a=b`);
  }, 20_000);
  expect(await migrate(lab, 'n2', 'raft')).toMatchObject({
    changed: false,
    connections: { sb: 'tcp:192.0.2.1:6642,tcp:192.0.2.2:6642,tcp:192.0.2.3:6642' },
  });

  const throughMembers = await ledgerAt(
    lab,
    lab.nodes.map((node) => lab.address(node)),
  );
  await runBlocks(lab, blocksOf('migrate.md', 'Retire the VIP'));
  expect(await sh(lab, holder, 'nft list tables')).toBe('');
  await expectBackend(lab, 'raft');
  await runBlocks(lab, blocksOf('migrate.md', 'To Pacemaker'));
  await expectBackend(lab, 'pacemaker');
  await expectRowsKept();
  console.log(`To Pacemaker: ${formatPause(await expectNothingLost(throughMembers))}`);
  const changed = (await readConfiguration()).filter((line) => !configuration.includes(line));
  expect(changed.map((line) => line.trim())).toEqual(['listen_on_master_ip_only=no']);
  expect(await sh(lab, 'n2', 'cat /etc/default/ovn-central; ls /etc/ovn')).toBe('');
});
