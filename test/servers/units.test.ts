import { expect, test } from 'vitest';
import { deriveRelease } from '../../orchestrator/demo/releases';
import { blocksOf, runBlocks } from '../cluster/runbook';
import {
  backupsOf,
  converged,
  eventually,
  expectNoFailedAction,
  expectNothingLost,
  expectRelease,
  ledgerForTest,
  sh,
  status,
} from '../cluster/steps';
import { baton, expectExit } from '../cluster/updating';
import { INSTALL, publishOvn, shippedRelease } from './apt';
import { fetchRhelFolder, layOutAsRpm } from './rpm-layout';
import {
  deployedServers,
  expectNoFinding,
  expectNorthd,
  identifyCluster,
  onAll,
  runMends,
  serversWithBaton,
} from './servers';

test('a unit that is not masked is found by its real name, and the printed mend stops no database', async () => {
  const { lab, master, ...state } = await deployedServers();
  const [backup] = backupsOf({ ...state, master }) as [string];
  const ledger = await ledgerForTest(lab);
  const listServers = () => onAll(lab, 'cat /run/ovn/ovn?b_db.pid');
  const servers = await listServers();
  const unmask = async () => {
    await sh(
      lab,
      master,
      'systemctl unmask ovn-ovsdb-server-nb; systemctl mask --runtime ovn-ovsdb-server-nb',
    );
    await sh(lab, backup, 'systemctl unmask ovn-northd; systemctl start ovn-northd');
  };

  await unmask();
  expect(await runMends(lab)).toEqual([master, backup].sort().map((node) => `units-unmasked ${node}`));
  await expectNoFinding(lab);

  for (const [machine, line] of [
    ['n1', 'update --dry-run --run true'],
    ['hub', 'update --dry-run --run true --via operator@n1 --sudo'],
  ] as const) {
    await unmask();
    const said = await expectExit(baton(lab, machine, line), 3, '[units-unmasked]');
    await sh(lab, machine, /; run: (.*) \[units-unmasked\]/.exec(said)![1]!);
    await expectExit(baton(lab, machine, line), 0);
  }

  // Masked by hand, it would still hold the pidfile when this member is promoted.
  await sh(lab, backup, 'systemctl unmask ovn-northd; systemctl start ovn-northd; systemctl mask ovn-northd');
  const said = await expectExit(baton(lab, backup, 'hook before-update'), 3, '[units-unmasked]');
  await sh(lab, backup, /; run: (.*) \[units-unmasked\]/.exec(said)![1]!);
  await expectNoFinding(lab);
  expect(await listServers()).toEqual(servers);

  await sh(lab, 'n1', `baton switchover --to ${backup} --yes`);
  await converged(lab);
  await expectNorthd(lab);
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
});

test('a site keeps its own northd through an update, and is told when none runs', async () => {
  const lab = await serversWithBaton();
  const refused = await expectExit(
    baton(lab, 'n1', `setup --master-ip ${lab.vip} --yes`),
    3,
    '[units-unmasked]',
  );
  expect(refused).toContain('manage_northd=no');
  await runBlocks(lab, [...blocksOf('deploy.md', 'northd'), ...blocksOf('deploy.md', '3. Check it')]);
  await expectNoFinding(lab);
  const ledger = await ledgerForTest(lab);

  const next = deriveRelease(shippedRelease());
  await publishOvn(lab, next);
  await expectExit(baton(lab, 'n1', 'update --yes --run', INSTALL), 0);
  await expectRelease(lab, next);
  await expectNorthd(lab);
  expect(await status(lab)).toMatchObject({ health: 'healthy' });
  await onAll(lab, 'systemctl is-active ovn-northd');

  await onAll(lab, 'systemctl mask --now ovn-northd');
  const { mend } = await eventually(async () => {
    const { health, problems } = await status(lab);
    expect({ health, problems }).toMatchObject({ health: 'degraded', problems: [{ code: 'no-northd' }] });
    return problems[0]!;
  });
  await sh(lab, 'n1', mend!);
  await eventually(async () =>
    expect(await status(lab)).toMatchObject({ health: 'healthy', converged: true }),
  );
  await expectNorthd(lab);
  await expectNoFinding(lab);
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
});

test("needrestart leaves Pacemaker alone after an upgrade under a running member, and only for Baton's file", async () => {
  const { lab, master } = await deployedServers();
  await publishOvn(lab, shippedRelease());
  const before = await identifyCluster(lab);
  expect(await sh(lab, master, `${INSTALL} 2>&1`)).toMatch(/being deferred:[^]*restart pacemaker\.service/);
  expect(await identifyCluster(lab)).toEqual(before);

  await sh(lab, master, 'rm /etc/needrestart/conf.d/baton.conf; baton install-agents; needrestart');
  expect(await identifyCluster(lab)).toEqual(before);
  await sh(lab, master, 'rm /etc/needrestart/conf.d/baton.conf; needrestart');
  expect(await identifyCluster(lab)).not.toEqual(before);
});

test.skipIf(!(await fetchRhelFolder()))(
  "Red Hat's ovn-db@ units are masked, and its northd is kept from the databases (needs Debian's source package of ovn)",
  async () => {
    const lab = await serversWithBaton();
    await layOutAsRpm(lab);
    await runBlocks(lab, blocksOf('deploy.md', 'northd').slice(1));
    await converged(lab);
    const listServers = () => onAll(lab, 'cat /run/ovn/ovn?b_db.pid');
    const servers = await listServers();

    expect(await runMends(lab)).toEqual(
      lab.nodes.flatMap((node) => [`units-unmasked ${node}`, `northd-runs-databases ${node}`]),
    );
    await expectNoFinding(lab);
    await onAll(lab, 'systemctl start ovn-northd; systemctl restart ovn-northd; ! systemctl start ovn-db@nb');
    await expectNorthd(lab);
    expect(await listServers()).toEqual(servers);
    await expectNoFailedAction(lab);
  },
);
