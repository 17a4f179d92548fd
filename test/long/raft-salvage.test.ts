import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { converged, deploy, eventually, labForTest, sh, status } from '../cluster/steps';
import { baton, expectExit, nbctl } from '../cluster/updating';
import { drop, mend } from '../faults/tools';
import { identifyChassis, plugPort, startChassis } from './chassis';
import { DEBIAN_13, hasDebian13 } from './systems';

const listFiles = (lab: Lab) =>
  Promise.all(
    lab.nodes.map((node) => sh(lab, node, "find /var/lib/ovn -name '*.db' -printf '%i %p\n' | sort")),
  );

test.skipIf(!hasDebian13)(
  'a northd and an ovn-controller follow a salvage without being told (needs scripts/debian-system.mjs)',
  async () => {
    const lab = await labForTest({ raft: true, system: DEBIAN_13, northd: false, electionTimer: 2000 });
    // The chassis's helpers know one address, which here is that of the founder, who will survive.
    const site: Lab = Object.create(lab, { vip: { value: lab.address('n1') } });
    // From OVS 3.2 on, a conversion is logged without its data.
    const convert = `sed -E 's/"version": "[0-9.]+"/"version": "99.0.0"/' /usr/share/ovn/ovn-nb.ovsschema >/run/nb.ovsschema
      ovsdb-client convert unix:/run/ovn/ovnnb_db.sock /run/nb.ovsschema`;
    await nbctl(site, 'ls-add unconverted');
    await sh(lab, 'n1', convert);
    await startChassis(site);
    const northd = `--ovnnb-db=${lab.remote('nb')} --ovnsb-db=${lab.remote('sb')}`;
    await sh(lab, 'hub', `ovn-northd --detach --no-chdir --pidfile --log-file -vconsole:off ${northd}`);
    await plugPort(site, 0);
    const chassis = await identifyChassis(site);

    const files = await listFiles(lab);
    await drop(lab, 'n3', `ip saddr { ${lab.address('n1')}, ${lab.address('n2')} }`);
    const salvage = 'salvage --accept-data-loss --yes';
    await eventually(() => expectExit(baton(lab, 'n3', salvage), 3, '[majority-unknown]'));
    await mend(lab, 'n3');
    expect(await listFiles(lab)).toEqual(files);

    await Promise.all(['n2', 'n3'].map((node) => lab.powerOff(node)));
    await eventually(() => expectExit(baton(lab, 'n1', 'salvage'), 3, '--down n2,n3 --accept'));
    await expectExit(baton(lab, 'n1', `${salvage} --down n2,n3`), 0, 'member reseed n2');
    await plugPort(site, 1);
    expect(await identifyChassis(site)).toEqual(chassis);
    expect(await nbctl(site, 'ls-list')).toContain('unconverted');

    await Promise.all(['n2', 'n3'].map((node) => lab.powerOn(node)));
    await expectExit(baton(lab, 'n2', 'status'), 4, 'member reseed n2', 'member reseed n3');
    for (const node of ['n2', 'n3']) await expectExit(baton(lab, node, `member reseed ${node} --yes`), 0);
    await converged(lab);
    expect((await status(lab)).databases.nb).toMatchObject({
      live: { version: '99.0.0' },
      voters: { length: 3 },
    });
  },
);

test('a snapshot of either backend is restored on the other, with its UUIDs and without its listeners', async () => {
  const carry = (from: Lab, to: Lab, folder: string): void =>
    cpSync(from.diskPath('n2', `/var/lib/baton/snapshots/${folder}`), to.diskPath('n1', '/var/tmp/other'), {
      recursive: true,
    });
  const [raft, pacemaker] = [await labForTest({ raft: true }), await labForTest()];
  await deploy(pacemaker);
  const ctl = (lab: Lab, line: string) =>
    sh(lab, 'hub', `ovn-nbctl --db=${lab.remote('nb')} --timeout=30 ${line}`);
  const uuids: string[] = [];
  for (const lab of [raft, pacemaker]) {
    uuids.push(await ctl(lab, '--wait=sb create Logical_Switch name=one'));
    await expectExit(baton(lab, 'n2', 'snapshot location set local --copies 3'), 0);
    await expectExit(baton(lab, 'n2', 'snapshot create one'), 0);
  }
  carry(raft, pacemaker, 'ovn-raft/one');
  carry(pacemaker, raft, 'ovndb_servers/one');

  for (const lab of [pacemaker, raft]) {
    expect(await expectExit(baton(lab, 'n1', 'snapshot restore /var/tmp/other --yes'), 0)).not.toContain(
      'schemas',
    );
    await converged(lab);
    expect(await ctl(lab, '--bare --columns=_uuid list Logical_Switch')).toBe(uuids.shift());
    await ctl(lab, '--wait=sb ls-add two');
  }
  expect(await ctl(raft, 'get-connection')).toBe('');
  expect(await ctl(pacemaker, 'get NB_Global . external_ids')).not.toContain('baton:');
});
