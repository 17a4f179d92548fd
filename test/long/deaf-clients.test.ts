import { expect, test } from 'vitest';
import { converged, eventually, labForTest, RESOURCE, sh } from '../cluster/steps';
import { termOf } from '../faults/harness';
import { banMaster, clearBans, newMaster, powerBack, signal } from '../faults/tools';
import { ledgerWith } from './parameters';

const six = (last) => `2001:db8::${last}`;

test.for(['IPv4', 'IPv6'])('on %s, a client that only listens is hung up within 2 s', async (family) => {
  const lab = await labForTest();
  const [address, prefix] = family === 'IPv4' ? [lab.vip, lab.prefixLength] : [six(100), 64];
  if (family === 'IPv6') {
    for (const node of lab.nodes)
      await sh(lab, node, `ip address add ${six(node.slice(1))}/64 dev eth0 nodad`);
    await sh(lab, 'hub', `ip address add ${six(254)}/64 dev br0 nodad`);
  }
  await sh(
    lab,
    'n1',
    `baton setup --master-ip ${address} --cidr-netmask ${prefix} --param inactive_probe_interval=60000 --yes
     pcs property set stonith-action=off
     pcs resource meta ${RESOURCE} failure-timeout=8s`,
  );
  const target = family === 'IPv4' ? address : `[${address}]`;
  const faults = {
    'a ban': async (scene) => {
      await banMaster(lab, scene.master);
      await newMaster(scene);
      await clearBans(lab, scene.master);
    },
    'a crash': (scene) => signal(lab, scene.master, 'nb', 'KILL').then(() => newMaster(scene)),
    'a power cut': async (scene) => {
      await lab.powerOff(scene.master);
      await newMaster(scene);
      await powerBack(lab, scene.master);
    },
  };
  for (const [name, inject] of Object.entries(faults)) {
    const state = await converged(lab);
    const ledger = await ledgerWith(lab, { address });
    const monitor = `ovsdb-client monitor tcp:${target}:6642 OVN_Southbound SB_Global nb_cfg >/run/heard 2>&1`;
    await sh(
      lab,
      'hub',
      `rm -f /run/heard /run/hung-up; (timeout 200 ${monitor} || :; : >/run/hung-up) >/dev/null 2>&1 &`,
    );
    await eventually(() => sh(lab, 'hub', 'grep initial /run/heard'));
    await ledger.progress();

    await inject({ lab, master: state.master, term: termOf(state) });
    await ledger.progress(45);
    await ledger.stop();
    console.log(
      `${family}, ${name}: pause ${ledger.longestPauseMs} ms, deafness ${ledger.longestDeafnessMs} ms`,
    );
    expect.soft(ledger.longestDeafnessMs, name).toBeLessThan(2000);
    expect.soft(await sh(lab, 'hub', 'ls /run/hung-up || :'), name).not.toBe('');
  }
});
