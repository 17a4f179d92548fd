import { expect, test } from 'vitest';
import { deriveRelease } from '../../orchestrator/demo/releases';
import { CONFFILE, expectInstalled, INSTALL, publishOvn, shippedRelease } from '../servers/apt';
import { deployedServers, expectNoFinding, expectNorthd, identifyCluster, onAll } from '../servers/servers';
import { blocksOf, runBlocks } from './runbook';
import { expectNoFailedAction, expectNothingLost, expectRelease, ledgerForTest, sh } from './steps';

test("on servers, the runbook deploys the .deb, and the README's update and the runbook's two cross breaking schemas by apt", async () => {
  const { lab, master } = await deployedServers();
  await expectNoFinding(lab);
  expect(await sh(lab, master, 'ps -L -o nice= -p "$(cat /run/ovn/ovn-northd.pid)" | sort -u')).toBe('-10');
  await onAll(lab, `echo '# The site was here' >>${CONFFILE}`);
  const cluster = await identifyCluster(lab);
  const ledger = await ledgerForTest(lab);

  const sections = ['Before you start', 'With `baton update`', 'With your own tooling'];
  const [check, ...ways] = sections.flatMap((section) => blocksOf('update.md', section));
  expect(ways).toHaveLength(2);
  const readme = `# On one node\nbaton update --run '${INSTALL}' --yes`;
  let release = shippedRelease();
  for (const blocks of [[readme], [check!, ways[0]!], [ways[1]!]]) {
    release = deriveRelease(release);
    const version = await publishOvn(lab, release);
    await runBlocks(lab, blocks);
    await expectInstalled(lab, version);
    await expectRelease(lab, release);
    await expectNorthd(lab);
  }
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
  await expectNoFinding(lab);
  expect(await identifyCluster(lab)).toEqual(cluster);
  await onAll(lab, `grep 'The site was here' ${CONFFILE}`);

  const history = await sh(lab, 'n1', 'baton history');
  expect(history).toMatch(/baton update on n1 by root: to update .*; done/);
  expect(history).not.toContain('apt-get');
});
