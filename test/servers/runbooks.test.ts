import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { deriveRelease } from '../../orchestrator/demo/releases';
import { blocksOf, runBlocks } from '../cluster/runbook';
import {
  converged,
  expectNoFailedAction,
  expectNothingLost,
  expectRelease,
  ledgerForTest,
  status,
} from '../cluster/steps';
import { baton, expectExit, nbctl } from '../cluster/updating';
import { expectInstalled, INSTALL, publishOvn, shippedRelease, shippedVersion } from './apt';
import { deployedServers, expectNoFinding, expectNorthd, identifyCluster, onAll } from './servers';

test("the README's update with --reboot, from outside the cluster", async () => {
  const { lab } = await deployedServers();
  const next = deriveRelease(shippedRelease());
  const version = await publishOvn(lab, next);
  const ledger = await ledgerForTest(lab);

  const run = `${INSTALL} && systemctl reboot`;
  await expectExit(baton(lab, 'hub', 'update --via n1 --reboot --yes --run', run), 0);
  expect(await onAll(lab, 'journalctl --list-boots --quiet | wc -l')).toEqual(['2', '2', '2']);
  await expectInstalled(lab, version);
  await expectRelease(lab, next);
  await expectNorthd(lab);
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
  await expectNoFinding(lab);
  await onAll(lab, "! grep 'Peer .* was terminated' /var/log/pacemaker/pacemaker.log");
});

test("the hooks' page updates by apt, and the failed-update runbook aborts, rolls back by apt, resumes and restores", async () => {
  const { lab } = await deployedServers();
  const [from, to] = [shippedRelease(), deriveRelease(shippedRelease())];
  const version = await publishOvn(lab, to);
  for (const node of lab.nodes)
    writeFileSync(lab.diskPath(node, '/usr/local/sbin/update-ovn'), `#!/bin/sh\n${INSTALL}\n`, {
      mode: 0o755,
    });
  const follow = (section: string) => runBlocks(lab, blocksOf('failed-update.md', section));
  const cluster = await identifyCluster(lab);
  const ledger = await ledgerForTest(lab);

  await expectExit(
    baton(lab, 'n2', 'update --yes --run', 'apt-get install -y ovn-centrol'),
    1,
    'exit 100',
    'ovn-centrol',
  );
  await follow('Abort');
  expect(await converged(lab)).toMatchObject({ update: null });

  await runBlocks(lab, blocksOf('hooks.md'));
  await expectRelease(lab, to);
  expect(await status(lab)).toMatchObject({
    update: { kind: 'hooks', state: 'finished', schemaMoved: true },
  });
  await follow('Roll back');
  await expectInstalled(lab, await shippedVersion());
  await expectRelease(lab, from);
  await expectNorthd(lab);

  await nbctl(lab, 'ls-add earlier');
  await expectExit(baton(lab, 'n3', 'update --yes --pause-before-master --run', INSTALL), 0);
  await follow('Resume');
  await expectInstalled(lab, version);
  await expectRelease(lab, to);
  await expectNothingLost(ledger);

  await nbctl(lab, 'ls-del earlier -- ls-add later');
  await follow('Restore');
  await expectRelease(lab, to);
  const switches = await nbctl(lab, 'ls-list');
  expect([switches.includes('(earlier)'), switches.includes('(later)')]).toEqual([true, false]);
  expect(await identifyCluster(lab)).toEqual(cluster);
});
