import { expect, test } from 'vitest';
import { backupsOf, converged, deploy, eventually, labForTest, RESOURCE, sh, status } from '../cluster/steps';
import { baton, expectExit, listConstraints } from '../cluster/updating';

test('status is not healthy without the VIP or with northd paused, and an update in mid-command is not aborted', async () => {
  const lab = await labForTest();
  const before = await deploy(lab);
  const { master } = before;
  const [backup, other] = backupsOf(before) as [string, string];
  const ask = async (machine, more = '') =>
    JSON.parse((await baton(lab, machine, `status --json${more}`)).stdout);
  const mendUntilHealthy = async ({ problems }) => {
    await sh(lab, 'n1', problems[0].mend);
    await eventually(async () => expect(await status(lab)).toMatchObject({ health: 'healthy', master }));
  };

  // Pacemaker's own monitor would put it back within seconds.
  await sh(lab, 'n1', `pcs resource update ${RESOURCE}-vip op monitor interval=1h; crm_resource --wait`);
  await sh(lab, master, `ip address delete ${lab.vip}/${lab.prefixLength} dev eth0`);
  const seen = await Promise.all([ask(master), ask(backup), ask('hub', ` --via ${backup}`)]);
  for (const state of seen)
    expect(state).toMatchObject({ health: 'degraded', problems: [{ code: 'vip-unreachable' }] });
  await mendUntilHealthy(seen[0]);

  const wall = `nft 'add table inet wall; add chain inet wall in { type filter hook input priority 0; }
    add rule inet wall in ip saddr ${lab.address(backup)} tcp dport { 6641, 6642 } drop'`;
  await sh(lab, master, wall);
  expect(await ask(backup)).toMatchObject({ health: 'healthy', notes: [{ code: 'vip-unchecked' }] });
  await sh(lab, master, 'nft delete table inet wall');

  // As where the master listens on every address. No firewall takes a connection and then stays silent.
  const alias = `nft 'add table ip alias; add chain ip alias in { type nat hook prerouting priority -100; }
    add rule ip alias in ip daddr ${lab.address(master)} tcp dport { 6641, 6642 } dnat to ${lab.vip}'`;
  await sh(lab, master, `${alias}; kill -STOP "$(cat /run/ovn/ovnsb_db.pid)"`);
  expect(await ask(backup)).toMatchObject({ health: 'degraded', problems: [{ code: 'vip-unreachable' }] });
  await sh(lab, master, 'kill -CONT "$(cat /run/ovn/ovnsb_db.pid)"; nft delete table ip alias');
  await converged(lab);

  await sh(lab, master, 'ovn-appctl -t ovn-northd pause');
  await mendUntilHealthy(
    await eventually(async () => {
      const state = await status(lab);
      expect(state).toMatchObject({
        health: 'degraded',
        problems: [{ code: 'northd-inactive', node: master }],
      });
      return state;
    }),
  );

  // The heartbeat goes through the Pacemaker that the command stops.
  const command =
    'systemctl stop pacemaker; touch /run/begun; until [ -e /run/enough ]; do sleep 0.2; done; systemctl start pacemaker; false';
  const updating = baton(
    lab,
    backup,
    `update --yes --no-snapshot --timeout 2m --order ${backup} --run`,
    command,
  );
  await eventually(() => sh(lab, backup, 'test -e /run/begun'));
  await expectExit(baton(lab, other, 'update --abort --yes'), 3, `still running on ${backup}`);
  expect(await listConstraints(lab, other)).toContain('baton-keep-out');
  await sh(lab, backup, 'touch /run/enough');
  await expectExit(updating, 1, 'the command failed');
  await expectExit(baton(lab, other, 'update --abort --yes'), 0);
  await converged(lab);
  expect(await sh(lab, master, 'ls /var/lib/baton')).not.toContain('commands');
});
