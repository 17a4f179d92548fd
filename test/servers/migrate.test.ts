import { expect, test } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { addSwitch, expectBackend, ledgerAt } from '../cluster/migrating';
import { blocksOf, runBlocks } from '../cluster/runbook';
import { converged, eventually, expectNothingLost } from '../cluster/steps';
import { deployedServers, onAll } from './servers';

async function rebootAll(lab: Lab) {
  const identify = () => onAll(lab, 'systemctl show --property=InvocationID ssh');
  const before = await identify();
  await Promise.all(lab.nodes.map((node) => lab.exec(node, ['systemctl', 'reboot'], { reject: false })));
  await eventually(async () => expect((await identify()).filter((id) => before.includes(id))).toEqual([]));
}

test("under Debian's own units, each side survives a reboot of every node, and so does the VIP", async () => {
  const { lab } = await deployedServers();
  const ledger = await ledgerAt(lab, lab.vip);
  for (const [heading, backend] of [
    ['To RAFT', 'raft'],
    ['To Pacemaker', 'pacemaker'],
  ] as const) {
    await runBlocks(lab, blocksOf('migrate.md', heading));
    await expectBackend(lab, backend);
    await rebootAll(lab);
    await ledger.progress(10, 90_000);
    expect(await converged(lab)).toMatchObject({ backend, problems: [] });
    await addSwitch(lab);
    const states = await onAll(
      lab,
      'systemctl is-active ovn-northd ovn-ovsdb-server-nb ovn-ovsdb-server-sb || :',
    );
    expect(new Set(states.flatMap((each) => each.split('\n')))).toEqual(
      new Set([backend === 'raft' ? 'active' : 'inactive']),
    );
  }
  await expectNothingLost(ledger);
});
