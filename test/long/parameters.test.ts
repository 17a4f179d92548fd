import { existsSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { OVN_LEDGER } from '../../orchestrator/lab/ledger/databases';
import {
  backupsOf,
  CLONE,
  converged,
  eventually,
  expectNoFailedAction,
  expectNothingLost,
  labForTest,
  RESOURCE,
  sh,
} from '../cluster/steps';
import { attempt, change, connections, ledgerWith, setUp, switchOver } from './parameters';

const six = (last) => `2001:db8::${last}`;
const VIP = `${RESOURCE}-vip`;

/** Runs the stock agent until it has left its Connection rows and a switch on every node, and removes it. */
async function leaveStockFiles(lab: Lab, address: string) {
  const pcs = 'pcs -f /tmp/stock.xml';
  await sh(
    lab,
    'n1',
    `pcs cluster cib /tmp/stock.xml
     ${pcs} resource create stock ocf:ovn:ovndb-servers 'master_ip=[${address}]' promotable notify=true
     ${pcs} resource create stock-vip ocf:heartbeat:IPaddr2 ip=${address} cidr_netmask=64
     ${pcs} constraint order promote stock-clone then stock-vip
     ${pcs} constraint colocation add stock-vip with Promoted stock-clone
     pcs cluster cib-push /tmp/stock.xml --config`,
  );
  await eventually(
    () => sh(lab, 'hub', `ovn-nbctl --db=tcp:[${address}]:6641 --timeout=5 --may-exist ls-add from-stock`),
    90_000,
  );
  for (const node of lab.nodes) {
    await eventually(async () => {
      expect(await sh(lab, node, 'ovn-nbctl ls-list')).toContain('from-stock');
      expect(await connections(lab, node, 'ovn-sbctl')).toEqual([`ptcp:6642:[${address}],5000`]);
    });
  }
  await sh(
    lab,
    'n1',
    'pcs resource disable stock-clone --wait=90; pcs resource delete stock-vip; pcs resource delete stock',
  );
}

test("IPv6 on the stock agent's files, and then another VIP and other probes", async () => {
  const lab = await labForTest();
  for (const node of lab.nodes) await sh(lab, node, `ip address add ${six(node.slice(1))}/64 dev eth0 nodad`);
  await sh(lab, 'hub', `ip address add ${six(254)}/64 dev br0 nodad`);
  await leaveStockFiles(lab, six(100));
  const [row] = await sh(
    lab,
    'n1',
    `ovsdb-tool query /var/lib/ovn/ovnnb_db.db '["OVN_Northbound",{"op":"select","table":"Connection","where":[],"columns":["_uuid"]}]'`,
  ).then((text) => /[\da-f-]{36}/.exec(text)!);

  // Another service's VIP is the newer address, which Linux lists first.
  await sh(lab, 'n2', `ip address add ${six(200)}/64 dev eth0 nodad`);
  await setUp(lab, ['--master-ip', six(100), '--cidr-netmask', '64'], {
    master_ip: ` [${six(100).toUpperCase()}] `,
    manage_northd: 'true',
  });
  await converged(lab, 90_000);
  expect(await sh(lab, 'n2', 'ss -Hltn sport = :6643')).toContain(`[${six(2)}]:6643`);
  const first = await ledgerWith(lab, { address: six(100) });
  await switchOver(lab);
  await first.progress();

  await change(lab, {
    [RESOURCE]: {
      master_ip: six(101),
      inactive_probe_interval: '7000',
      inactive_probe_interval_to_master: ' 2000',
    },
    [VIP]: { ip: six(101) },
  });
  const second = await ledgerWith(lab, { address: six(101) });
  const state = await converged(lab, 90_000);
  const { master } = state;
  expect(await connections(lab, master, 'ovn-nbctl', '_uuid,target,inactivity_probe')).toEqual([
    `${row},ptcp:6641:[${six(101)}],7000`,
  ]);
  expect(await connections(lab, master, 'ovn-sbctl')).toEqual([`ptcp:6642:[${six(101)}],7000`]);
  expect(
    await sh(
      lab,
      'hub',
      `ovn-nbctl --db=tcp:[${six(101)}]:6641 --timeout=30 --wait=sb ls-add moved -- ls-list`,
    ),
  ).toContain('from-stock');

  // A probe is never early, however busy the machine is, and the default would come after 5 s.
  const idle = `const socket = net.connect(6641, '${six(101)}'), start = Date.now();
    socket.once('data', (data) => { console.log(JSON.parse(data).method, Date.now() - start); socket.destroy(); });`;
  const [method, after] = (await lab.exec('hub', ['node', '-e', idle])).stdout.split(' ');
  expect(method).toBe('echo');
  expect(Number(after)).toBeGreaterThan(6500);

  // With the default, a backup would bear a silent master for two minutes.
  const [backup] = backupsOf(state);
  const signal = (name) => sh(lab, master, `kill -${name} $(cat /run/ovn/ovnnb_db.pid)`);
  await signal('STOP');
  await eventually(
    () => sh(lab, backup, "grep ':6643: no response to inactivity probe' /var/log/ovn/ovsdb-server-nb.log"),
    40_000,
  );
  await signal('CONT');
  expect((await converged(lab)).master).toBe(master);

  await first.stop();
  await expectNothingLost(second);
  expect(await first.finish()).toMatchObject({ lost: 0, members: { equal: true } });
  await expectNoFailedAction(lab);
});

const balance = (lab: Lab, port: number) => `
listen port-${port}
  mode tcp
  bind ${lab.address('hub')}:${port}
  timeout connect 1s
  timeout client 1h
  timeout server 1h
  default-server check inter 500ms rise 1 fall 2 on-marked-down shutdown-sessions
${lab.nodes.map((node) => `  server ${node} ${lab.address(node)}:${port}\n`).join('')}`;

test.skipIf(!existsSync('/usr/sbin/haproxy'))(
  "behind HAProxy, in Open vSwitch's folders, with a rule for a peer address (needs haproxy)",
  async () => {
    const lab = await labForTest();
    const address = lab.address('hub');
    const ovnCtl = '/usr/share/openvswitch/scripts/ovn-ctl';
    writeFileSync(`${lab.locate('hub')}/root/etc/balance.cfg`, balance(lab, 6641) + balance(lab, 6642));
    await sh(lab, 'hub', 'haproxy -D -f /etc/balance.cfg </dev/null >/dev/null');

    const validate = (ovn_ctl) =>
      attempt(
        lab,
        'n1',
        `OCF_RESKEY_master_ip=${address} OCF_RESKEY_ovn_ctl=${ovn_ctl} /usr/lib/ocf/resource.d/baton/ovndb-servers validate-all`,
      );
    expect(await validate(ovnCtl)).toMatchObject({
      exitCode: 5,
      stderr: expect.stringContaining(`ovn_ctl is not installed: ${ovnCtl}`),
    });
    for (const node of lab.nodes) {
      await sh(
        lab,
        node,
        `mv /usr/share/ovn/ovn-?b.ovsschema /usr/share/openvswitch; mv /usr/share/ovn/scripts/ovn-ctl ${ovnCtl}; rm -r /usr/share/ovn`,
      );
    }
    await setUp(lab, ['--master-ip', address, '--no-vip'], {
      ovn_ctl: ovnCtl,
      listen_on_master_ip_only: 'False',
      manage_northd: ' on ',
    });
    await converged(lab, 90_000);
    const databases = Object.values(OVN_LEDGER).map((each) => ({
      ...each,
      socket: each.socket.replace('/ovn/', '/openvswitch/'),
    }));
    const ledger = await ledgerWith(lab, { address, balanced: true, databases });

    const { master } = await switchOver(lab);
    await ledger.progress();
    await sh(lab, 'hub', `ovn-nbctl --db=tcp:${address}:6641 --timeout=30 --wait=sb ls-add balanced`);
    for (const node of lab.nodes) {
      const listening = await sh(lab, node, 'ss -Hltn sport = :6642');
      expect(/\S+:6642/.exec(listening)?.[0], node).toBe(node === master ? '0.0.0.0:6642' : undefined);
      await sh(
        lab,
        node,
        'test -s /etc/openvswitch/ovnnb_db.db; test -s /var/log/openvswitch/ovsdb-server-sb.log',
      );
      expect(await sh(lab, node, 'ls -A /var/lib/ovn; ls -A /run/ovn || :')).toBe('');
    }

    // As docs/reference/parameters.md has it. It restarts that one member.
    await sh(lab, master, 'ip address add 192.0.2.50/24 dev eth0');
    const rule = `<rule id="peer-rule" score="INFINITY"><expression id="peer-name" attribute="#uname" operation="eq" value="${master}"/></rule>`;
    const pair = '<nvpair id="peer-address" name="peer_address" value="192.0.2.50"/>';
    const xml = `<primitive id="${RESOURCE}"><instance_attributes id="peer" score="1">${rule}${pair}</instance_attributes></primitive>`;
    await lab.exec('n1', ['cibadmin', '--modify', '--xml-text', xml]);
    await eventually(async () =>
      expect(await sh(lab, master, 'ss -Hltn sport = :6644')).toContain('192.0.2.50:6644'),
    );
    const settled = await converged(lab);
    expect((await expectNothingLost(ledger)).master).toBe(settled.master);
    await expectNoFailedAction(lab);

    // A crash closes no connection, so the balancer's own check must find it.
    const crash = await ledgerWith(lab, { address, balanced: true, databases });
    await lab.powerOff(settled.master);
    await eventually(async () => {
      const [survivor] = backupsOf(settled);
      expect(await sh(lab, survivor, `crm_resource --locate --resource ${CLONE}`)).toMatch(
        new RegExp(`(${backupsOf(settled).join('|')}) Promoted`),
      );
    }, 90_000);
    await crash.progress();
  },
);
