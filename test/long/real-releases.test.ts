import { expect, onTestFailed, test } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { readRelease } from '../../orchestrator/lab/release';
import { findSchemaFolder, HOST_SYSTEM } from '../../orchestrator/lab/system';
import {
  converged,
  deploy,
  eventually,
  expectNoFailedAction,
  expectNothingLost,
  expectRelease,
  labForTest,
  ledgerForTest,
  sh,
  formatPause,
} from '../cluster/steps';
import { expectExit, listConstraints, nbctl } from '../cluster/updating';
import { countDelivered, identifyChassis, plugPort, startChassis, startTraffic } from './chassis';
import { DEBIAN_13, hasDebian13, hostIsDebian12 } from './systems';

/** Asks the running daemons themselves. */
async function expectRunning(lab: Lab, versions: { ovs: string; ovn: string; pacemaker: string }) {
  const { master } = await converged(lab);
  for (const node of lab.nodes) {
    for (const key of ['nb', 'sb']) {
      expect(await sh(lab, node, `ovn-appctl -t /run/ovn/ovn${key}_db.ctl version`)).toContain(
        ` ${versions.ovs}.`,
      );
    }
  }
  expect(await sh(lab, master, 'ovn-appctl -t ovn-northd version')).toContain(`ovn-northd ${versions.ovn}.`);
  expect(await sh(lab, master, 'crm_attribute --query --quiet --name dc-version')).toContain(
    `${versions.pacemaker}.`,
  );
}

test.skipIf(!hasDebian13 || !hostIsDebian12)(
  'OVN 23.03 on OVS 3.1 is updated to OVN 25.03 on OVS 3.5, under an ovn-controller (needs a Debian 12 host, and scripts/debian-system.mjs)',
  async () => {
    const lab = await labForTest({ system: HOST_SYSTEM, nextSystem: DEBIAN_13 });
    await deploy(lab);
    await expectRunning(lab, { ovs: '3.1', ovn: '23.03', pacemaker: '2.1' });
    await startChassis(lab);
    for (const port of [0, 1]) await plugPort(lab, port);
    const chassis = await identifyChassis(lab);
    const ledger = await ledgerForTest(lab);
    const before = await countDelivered(lab, 1);
    const endTraffic = startTraffic(lab, 1);

    // A new port after each node, so that every mix of old and new has to bring one up.
    const plugged: Promise<unknown>[] = [];
    const said: string[] = [];
    onTestFailed(() => console.error(said.join('\n')));
    const onLine = (line: string) => {
      said.push(line);
      if (line.includes('"event":"accept"'))
        plugged.push(plugPort(lab, 2 + plugged.length).catch((error: unknown) => error));
    };
    const update = [
      'baton',
      'update',
      '--via',
      'n1',
      '--reboot',
      '--json',
      '--yes',
      '--run',
      lab.switchTo('next'),
    ];
    await expectExit(lab.exec('hub', update, { reject: false, onLine }), 0, '"code":"version-jump"');
    expect(await Promise.all(plugged)).toEqual([undefined, undefined, undefined]);
    expect(said.filter((line) => line.includes('"event":"hand-over"'))).toHaveLength(1);

    await expectRelease(lab, readRelease(findSchemaFolder(DEBIAN_13)));
    await expectRunning(lab, { ovs: '3.5', ovn: '25.03', pacemaker: '3.0' });
    await nbctl(lab, '--wait=hv sync');
    expect(await identifyChassis(lab)).toEqual(chassis);
    const sent = await endTraffic();
    expect(sent).toBeGreaterThan(0);
    await eventually(async () => expect((await countDelivered(lab, 1)) - before).toBe(sent), 10_000);
    const { acknowledged, ...report } = await expectNothingLost(ledger);
    await expectNoFailedAction(lab);
    expect(await listConstraints(lab)).not.toContain('baton-');
    console.log(
      `${acknowledged} acknowledged, none lost, ${formatPause(report)}; ${sent} packets, none lost`,
    );
  },
);
