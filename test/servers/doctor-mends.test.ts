import { copyFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { converged, eventually, expectNothingLost, ledgerForTest, sh } from '../cluster/steps';
import { offerDebian } from './apt';
import { buildDeb, deployedServers, doctor, expectNoFinding, installDeb, runMends } from './servers';

const FIREWALLS = {
  iptables: 'iptables -A INPUT -p tcp --syn -m multiport --dports 6643,6644 -j DROP',
  ufw: 'ufw allow 22/tcp; ufw allow 5405/udp; ufw allow 6641:6642/tcp; ufw --force enable',
  firewalld:
    'systemctl start firewalld; firewall-cmd --add-service=high-availability --add-port=6641-6642/tcp',
};

test.for(Object.entries(FIREWALLS))('the mend opens the peer ports in %s', async ([firewall, close]) => {
  const { lab, master } = await deployedServers();
  const [node] = lab.nodes.filter((each) => each !== master && each !== 'n1');
  await offerDebian(lab, 'bookworm', ['install', ...Object.keys(FIREWALLS)]);
  // A firewall that starts would cut Corosync off before its port is opened.
  await lab.stopCluster(node!);
  await sh(lab, node, `apt-get install -y --no-install-recommends ${firewall}; ${close}`);
  await lab.startCluster(node!);
  await converged(lab);

  expect(await runMends(lab)).toEqual([`peer-port-closed ${node}`, `peer-port-closed ${node}`]);
  await expectNoFinding(lab);
  await sh(lab, 'n1', `baton switchover --to ${node} --yes`);
  await converged(lab);
});

test('the mend installs a newer .deb by apt, under the running members', async () => {
  const { lab } = await deployedServers();
  const ledger = await ledgerForTest(lab);
  const deb = await buildDeb('--version', '99.0.0');
  await installDeb(lab, deb, ['n1']);
  for (const node of lab.nodes) copyFileSync(deb, lab.diskPath(node, '/var/tmp/newer.deb'));
  const found = await runMends(lab, (mend) => mend.replace('PACKAGE', '/var/tmp/newer.deb'));
  expect(found).toEqual(['versions-differ n2', 'versions-differ n3']);
  await expectNoFinding(lab);
  await expectNothingLost(ledger);
});

test("the mend labels the run folder in a real SELinux policy, Debian's, which the kernel here does not enforce", async () => {
  const { lab } = await deployedServers();
  const packages = ['selinux-policy-default', 'policycoreutils-python-utils'];
  await offerDebian(lab, 'bookworm', ['install', ...packages]);
  await sh(
    lab,
    'n2',
    `apt-get install -y --no-install-recommends ${packages.join(' ')}
     sed -i s/^SELINUX=.*/SELINUX=enforcing/ /etc/selinux/config`,
  );
  console.log(JSON.stringify(await doctor(lab)));
  expect(await runMends(lab)).toEqual(['selinux-port n2', 'selinux-folder n2']);
  await eventually(() => expectNoFinding(lab), 0);
});
