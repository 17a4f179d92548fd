import { expect, test } from 'vitest';
import { deriveRelease } from '../../orchestrator/demo/releases';
import { setUpStock } from '../../orchestrator/demo/stock';
import { STOCK_AGENT } from '../../orchestrator/lab/layout';
import { blocksOf } from '../cluster/runbook';
import { converged, expectNothingLost, expectRelease, ledgerForTest, sh } from '../cluster/steps';
import { baton, expectExit } from '../cluster/updating';
import { countVipStops, readPids, stockServing } from '../long/adopting';
import { INSTALL, publishOvn, shippedRelease } from './apt';
import { bareServers, buildDeb, expectNoFinding, expectNorthd, installDeb, onAll, runMends } from './servers';

test("a running stock cluster is adopted with no restart, doctor's mends make it sound, and apt updates it", async () => {
  const deb = await buildDeb();
  const lab = await bareServers();
  // As OVN's guide has it, with the units disabled and not masked. Debian's link to the agent dangles.
  await onAll(
    lab,
    `systemctl disable --now ovn-central; systemctl stop ovn-northd ovn-ovsdb-server-nb ovn-ovsdb-server-sb
     mkdir -p /usr/lib/ocf/resource.d/ovn; ln -sf ${STOCK_AGENT} /usr/lib/ocf/resource.d/ovn/ovndb-servers`,
  );
  await setUpStock(lab);
  const ledger = await ledgerForTest(lab);
  await installDeb(lab, deb);
  const { master } = await stockServing(lab);
  const pids = await readPids(lab, master);

  const [install, dryRun, adopt, doctor] = blocksOf('adopt.md')[0]!.split('\n');
  await onAll(lab, install!);
  await sh(lab, 'n1', `${dryRun}\n${adopt} --yes`);
  await converged(lab);
  expect(await runMends(lab)).toEqual(
    expect.arrayContaining(lab.nodes.map((node) => `units-unmasked ${node}`)),
  );
  await sh(lab, 'n1', doctor!);
  await expectNoFinding(lab);
  expect(await converged(lab)).toMatchObject({ master, agent: 'baton' });
  expect(await readPids(lab, master)).toBe(pids);
  expect(await countVipStops(lab)).toBe(0);

  const next = deriveRelease(shippedRelease());
  await publishOvn(lab, next);
  await expectExit(baton(lab, 'n1', 'update --yes --run', INSTALL), 0);
  await expectRelease(lab, next);
  await expectNorthd(lab);
  await expectNothingLost(ledger);
});
