import { expect, test } from 'vitest';
import { chooseReleases, deriveRelease } from '../../orchestrator/demo/releases';
import { blocksOf, provide, runBlocks } from './runbook';
import { converged, expectNothingLost, expectRelease, labForTest, ledgerForTest, sh } from './steps';

test('the runbooks deploy a cluster, and update it both ways', async () => {
  const lab = await labForTest();
  await runBlocks(lab, blocksOf('deploy.md'));
  await converged(lab);
  const ledger = await ledgerForTest(lab);

  const [check, ...ways] = blocksOf('update.md');
  expect(ways).toHaveLength(2);
  let release = chooseReleases({}).from;
  for (const [index, way] of ways.entries()) {
    release = deriveRelease(release);
    await provide(lab, release, { name: `release-${index}` });
    await runBlocks(lab, [check!, way]);
    await expectRelease(lab, release);
  }
  await expectNothingLost(ledger);

  const history = await sh(lab, 'n1', 'baton history');
  expect(history).toMatch(/baton update on n1 by root: to update .*; done/);
  expect(history).not.toContain('update-ovn');
});
