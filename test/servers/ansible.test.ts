import { expect, test } from 'vitest';
import { deriveRelease } from '../../orchestrator/demo/releases';
import { EXAMPLES, expectChanged, expectFailure, openSite, readConfiguration } from '../cluster/ansible';
import { blocksOf, runBlocks } from '../cluster/runbook';
import {
  converged,
  expectNoFailedAction,
  expectNothingLost,
  expectRelease,
  ledgerForTest,
  servingWithout,
  status,
} from '../cluster/steps';
import { CONFFILE, expectInstalled, publishOvn, shippedRelease } from './apt';
import { bareServers, buildDeb, expectNoFinding, expectNorthd, identifyCluster, onAll } from './servers';

const [install, setup, show] = blocksOf('ansible.md', 'Install and set up')[0]!.trim().split('\n') as [
  string,
  string,
  string,
];

async function openBareSite() {
  const deb = await buildDeb();
  const lab = await bareServers();
  const site = await openSite(lab);
  site.copy(deb, 'baton-ha.deb');
  return { lab, site };
}

test("the page's commands go from bare packages through an update by apt, and change nothing the second time", async () => {
  const { lab, site } = await openBareSite();
  const listFiles = () =>
    onAll(
      lab,
      'find /etc/systemd/system /usr/bin /usr/lib/ocf /var/cache -name "*baton*" -o -name "ovn-*.service"',
    );

  await expectFailure(site.run(show), 'cannot run baton on this node');
  const bare = await listFiles();
  await expectChanged(site.run(`${install} --check`), lab.nodes);
  expect(await listFiles()).toEqual(bare);
  await expectChanged(site.run(install), lab.nodes);
  await expectChanged(site.run(`${install} --check`), []);

  const empty = await readConfiguration(lab);
  await expectChanged(site.run(`${setup} --check`), ['n1']);
  expect(await readConfiguration(lab)).toBe(empty);
  await expectChanged(site.run(setup), ['n1']);
  const deployed = await status(lab);
  expect(deployed.converged).toBe(true);
  await expectNorthd(lab);
  await expectNoFinding(lab);
  const other = { baton_parameters: { nb_master_port: 6000 } };
  await expectFailure(site.play(setup.replace('ansible-playbook', ''), other), 'exists with other settings');
  expect(await expectChanged(site.run(show), [])).toContain(`"master": "${deployed.master}"`);

  const next = deriveRelease(shippedRelease());
  const version = await publishOvn(lab, next);
  await onAll(lab, `echo '# The site was here' >>${CONFFILE}`);
  site.write('update-ovn.yml', EXAMPLES['update-ovn.yml']);
  const [update] = blocksOf('ansible.md', 'Rolling update') as [string];
  const cluster = await identifyCluster(lab);
  const ledger = await ledgerForTest(lab);
  console.log(await expectChanged(site.run(update), lab.nodes));
  await expectInstalled(lab, version);
  await expectRelease(lab, next);
  await expectNorthd(lab);
  for (const again of [install, setup, update]) await expectChanged(site.run(again), []);
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
  expect(await identifyCluster(lab)).toEqual(cluster);

  // The inventory's first host cannot answer.
  await lab.stopCluster('n1');
  await servingWithout(lab, 'n1');
  await expectFailure(site.run(show), '"health": "degraded"');
  await expectChanged(site.run(`${show} -e baton_allow_degraded=true`), []);
});

test("the roles leave a site's own northd alone, when told to and when the resource says so", async () => {
  const { lab, site } = await openBareSite();
  const own = '-e baton_manage_northd=false';
  await expectChanged(site.run(`${install} ${own}`), lab.nodes);
  await runBlocks(lab, blocksOf('deploy.md', 'northd').slice(0, 1));
  await expectChanged(site.run(`${setup} ${own}`), ['n1']);
  for (const again of [install, setup]) await expectChanged(site.run(again), []);
  await onAll(lab, 'systemctl is-active ovn-northd');
  await converged(lab);
  await expectNorthd(lab);
  await expectNoFinding(lab);
});
