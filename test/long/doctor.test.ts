import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { Check, Diagnosis } from '../../schemas/doctor';
import { CLONE, converged, deploy, labForTest, RESOURCE, sh } from '../cluster/steps';
import { defaultKeyFiles, makeAuthority, placeKeys } from '../pki';
import { createBundle, FOLDER, loadImages } from './bundle-lab';

async function doctor(lab: Lab, machine = 'n1', ...options: string[]) {
  const result = await lab.exec(machine, ['baton', 'doctor', '--json', ...options], { reject: false });
  expect(result.stdout, result.stderr).not.toBe('');
  const diagnosis = Diagnosis.parse(JSON.parse(result.stdout));
  expect(result.exitCode).toBe(diagnosis.findings.length > 0 ? 4 : 0);
  return diagnosis;
}

const name = ({ code, node }) => (node === null ? code : `${code} ${node}`);

const firewall = (hook, rule) =>
  `nft 'add table inet wall; add chain inet wall ${hook} { type filter hook ${hook} priority 0; }; add rule inet wall ${hook} ${rule}'`;

test('doctor finds each fault of a live cluster with TLS, and each mend makes its finding go', async () => {
  const lab = await labForTest();
  const folder = mkdtempSync(join(tmpdir(), 'baton-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const authority = makeAuthority(folder);
  const lengthen = ['-in', authority.caCertificate, '-key', join(folder, 'ca.key'), '-days', '3650'];
  writeFileSync(authority.caCertificate, execFileSync('openssl', ['x509', ...lengthen]));
  const keys = lab.nodes.map((node) => authority.issue(node));
  for (const key of ['nb', 'sb'] as const)
    lab.nodes.forEach((node, index) => placeKeys(lab, node, keys[index]!, defaultKeyFiles(key)));
  const certify = (machine, file, days) =>
    writeFileSync(
      `${lab.locate(machine)}/root${file}`,
      readFileSync(authority.issue('n2', { days, privateKey: keys[1]!.privateKey }).certificate),
    );
  await sh(lab, 'n3', 'mount -t tmpfs -o size=64m tmpfs /var/lib/ovn');
  const { master } = await deploy(lab, '--param=nb_master_protocol=ssl', '--param=sb_master_protocol=ssl');
  expect(await doctor(lab)).toMatchObject({ findings: [], unchecked: [], passed: Check.options });

  const [backup] = lab.nodes.filter((node) => node !== master);
  await sh(
    lab,
    'n1',
    `crm_attribute --name stonith-enabled --update false
     crm_resource -r ${RESOURCE}-vip --meta -p resource-stickiness -v INFINITY
     baton switchover --to ${master} --hold forgotten --yes
     crm_resource --ban --promoted -r ${CLONE} -N ${backup}
     cibadmin --delete -X '<rsc_order id="${RESOURCE}-vip-after-promote"/>'
     cibadmin --modify -X '<op id="${RESOURCE}-promote-interval-0s" timeout="10s"/>'
     ${firewall('output', `ip daddr ${lab.address('n3')} tcp dport 6644 tcp flags syn reject with tcp reset`)}
     sed -i 's/\\(<resource-agent .* version="\\)[^"]*/\\10.0.9/' /usr/lib/ocf/resource.d/baton/ovndb-servers`,
  );
  certify('n2', defaultKeyFiles('sb').certificate, 10);
  await sh(
    lab,
    'n2',
    `${firewall('input', `ip saddr ${lab.address('n3')} tcp dport { 6643, 6644 } tcp flags syn drop`)}
     cp /usr/local/lib/baton/baton.cjs /tmp/baton
     sed -i "s/\\"$(baton --version)\\"/\\"0.0.9\\"/" /usr/local/lib/baton/baton.cjs
     baton install-agents`,
  );
  await sh(lab, 'n3', 'head -c 55000000 /dev/zero > /var/lib/ovn/filler');

  const operator = ['--via', 'operator@n1'];
  const blind = await doctor(lab, 'hub', ...operator, '--sudo', '--no-nodes');
  expect(blind.findings.map(({ check }) => check)).not.toContain('units');
  expect(blind.unchecked.map(({ check }) => check)).toContain('units');
  expect((await doctor(lab, 'n1', '--ssh-user', 'operator')).unchecked).toContainEqual({
    check: 'disk',
    node: 'n3',
    why: expect.stringContaining('not root'),
  });

  const { findings, unchecked } = await doctor(lab, 'n1', '--ssh-user', 'operator', '--sudo');
  expect(unchecked).toEqual([]);
  expect(findings.map(name)).toEqual([
    'fencing-off',
    'vip-not-ordered',
    'sticky-master',
    `leftover-ban ${backup}`,
    `master-held ${master}`,
    'timeout-short',
    'peer-port-closed n2',
    'peer-port-closed n3',
    'agent-stale n1',
    'versions-differ n2',
    'certificate-expiring n2',
    'disk-short n3',
  ]);

  certify('n1', '/tmp/renewed.pem', 365);
  for (const { mend } of findings)
    await sh(
      lab,
      'n1',
      mend!.replace('PACKAGE', '/tmp/baton').replace('NEW_CERTIFICATE', '/tmp/renewed.pem'),
    );
  expect(await doctor(lab)).toMatchObject({ findings: [], unchecked: [], passed: Check.options });
  expect((await converged(lab)).master).toBe(master);
});

test('doctor tries the peer ports of a stock cluster, on which nothing listens, and names a node that is off', async () => {
  const lab = await labForTest();
  await sh(
    lab,
    'n1',
    `pcs property set stonith-action=off
     pcs resource create ovn ocf:ovn:ovndb-servers master_ip=${lab.vip} --disabled --force promotable`,
  );
  await sh(lab, 'n2', firewall('input', 'tcp dport 6643 reject with icmpx admin-prohibited'));
  await lab.stopCluster('n3');
  await lab.powerOff('n3');

  const { findings, unchecked } = await doctor(lab);
  expect(findings.map(name)).toEqual(expect.arrayContaining(['no-notify', 'no-vip', 'peer-port-closed n2']));
  expect(unchecked).toContainEqual({
    check: 'units',
    node: 'n3',
    why: expect.stringContaining('cannot log in'),
  });
  expect(unchecked).toContainEqual({
    check: 'peer-ports',
    node: 'n1',
    why: expect.stringContaining('6643 or 6644'),
  });
  for (const { mend } of findings) await sh(lab, 'n1', mend!);
  expect((await doctor(lab)).findings).toEqual([]);
});

test.skipIf(!existsSync('/usr/bin/podman'))(
  "doctor reads a bundle's files in its containers (needs Podman)",
  async () => {
    const lab = await labForTest({ nodes: 2 });
    await loadImages(lab);
    await sh(lab, 'n2', `mount -t tmpfs -o size=16m tmpfs ${FOLDER}`);
    await createBundle(lab, 'baton', 'baton');
    await converged(lab, 120_000);
    const { findings, unchecked } = await doctor(lab);
    expect(unchecked).toEqual([]);
    expect(findings.map(name)).toEqual(['sticky-master', 'disk-short n2']);
    for (const { mend } of findings) await sh(lab, 'n1', mend!);
    expect(await doctor(lab)).toMatchObject({ findings: [], passed: Check.options });
  },
);
