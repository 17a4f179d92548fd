import { copyFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runBlocks } from '../cluster/runbook';
import { converged, expectNothingLost, ledgerForTest, sh } from '../cluster/steps';
import { offerDebian } from './apt';
import {
  buildDeb,
  DEPLOY,
  deployedServers,
  doctor,
  expectNoFinding,
  installDeb,
  runMends,
  serversWithBaton,
} from './servers';

const FIREWALLS = {
  iptables: 'iptables -A INPUT -p tcp --syn -m multiport --dports 6643,6644 -j DROP',
  ufw: 'ufw allow 22/tcp; ufw allow 5405/udp; ufw allow 6641:6642/tcp; ufw --force enable',
  firewalld:
    'systemctl start firewalld; firewall-cmd --add-service=high-availability; firewall-cmd --add-port=6641-6642/tcp',
};

test.for(Object.entries(FIREWALLS))('the mend opens the peer ports in %s', async ([firewall, close]) => {
  const { lab, master } = await deployedServers();
  const [node] = lab.nodes.filter((each) => each !== master && each !== 'n1');
  await offerDebian(lab, 'bookworm', ['install', 'netbase', ...Object.keys(FIREWALLS)]);
  // A firewall that starts would cut Corosync off before its port is opened.
  await lab.stopCluster(node!);
  await sh(lab, node, `apt-get install -y --no-install-recommends netbase ${firewall}; ${close}`);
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

/** One node, with a resource that is never started, and `packages` installed. */
async function loneServer(packages: string[], parameters = '') {
  const lab = await serversWithBaton({ nodes: 1 });
  await offerDebian(lab, 'bookworm', ['install', ...packages]);
  await runBlocks(lab, DEPLOY.slice(0, 1));
  await sh(
    lab,
    'n1',
    `apt-get install -y --no-install-recommends ${packages.join(' ')}
     pcs node standby; baton setup --master-ip ${lab.vip} ${parameters} --yes`,
  );
  return lab;
}

test("the mend labels the run folder in a real SELinux policy: Debian's, which the kernel does not load", async () => {
  const lab = await loneServer(['selinux-policy-default', 'policycoreutils-python-utils']);
  await sh(lab, 'n1', 'sed -i s/^SELINUX=.*/SELINUX=enforcing/ /etc/selinux/config');
  expect(await runMends(lab)).toEqual(['selinux-folder n1']);
  expect(await doctor(lab)).toMatchObject({
    findings: [],
    unchecked: [{ check: 'selinux', why: expect.stringContaining('no openvswitch_port_t') }],
  });
});

test('the mend has certmonger renew a certificate', async () => {
  const lab = await loneServer(['certmonger', 'openssl'], '--param nb_master_protocol=ssl');
  await sh(
    lab,
    'n1',
    `mkdir -p /etc/openvswitch; cd /etc/openvswitch
     openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=ca -days 900 -keyout ca.key -out cacert.pem
     openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=n1 -days 10 -keyout ovnnb-privkey.pem -out ovnnb-cert.pem
     systemctl start certmonger
     getcert start-tracking --no-renew --wait -c SelfSign -k $PWD/ovnnb-privkey.pem -f $PWD/ovnnb-cert.pem`,
  );
  expect(await runMends(lab)).toEqual(['certificate-expiring n1']);
  await expectNoFinding(lab);
});
