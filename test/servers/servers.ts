// Lab nodes with real systemd and the distribution's packages: see "Server nodes" in docs/design/lab.md.
import { copyFileSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { Check, Diagnosis } from '../../schemas/doctor';
import { blocksOf, runBlocks } from '../cluster/runbook';
import { converged, eventually, labForTest, sh } from '../cluster/steps';
import { buildPackages, findFile, makeScratch } from '../packages/steps';

/** Where `scripts/debian-system.mjs server` puts it. */
export const SERVER = '/var/cache/baton-lab/server';

export const DEPLOY = ['1. Prepare the nodes', '2. Create the resource', '3. Check it'].flatMap((heading) =>
  blocksOf('deploy.md', heading),
);

export const onAll = (lab: Lab, line: string, nodes = lab.nodes) =>
  Promise.all(nodes.map((node) => sh(lab, node, line)));

/** This checkout's .deb. */
export async function buildDeb(...options: string[]) {
  const folder = makeScratch(onTestFinished);
  await buildPackages(folder, ...options, 'deb');
  return findFile(folder, '.deb');
}

/** With the command of docs/guide/install.md. */
export async function installDeb(lab: Lab, deb: string, nodes = lab.nodes) {
  for (const node of nodes) copyFileSync(deb, lab.diskPath(node, `/var/tmp/${basename(deb)}`));
  return onAll(lab, 'cd /var/tmp; apt-get install ./baton-ha_*.deb; rm baton-ha_*.deb', nodes);
}

/** A cluster with fencing, on whose nodes OVN's own units run as the package enabled them. There is no Baton. */
export const bareServers = (options = {}) => labForTest({ system: SERVER, ...options });

/** The same, with Baton installed from its .deb. */
export async function serversWithBaton(options = {}) {
  const deb = await buildDeb();
  const lab = await bareServers(options);
  await installDeb(lab, deb);
  return lab;
}

/** The same, after docs/guide/deploy.md. */
export async function deployedServers() {
  const lab = await serversWithBaton();
  await runBlocks(lab, DEPLOY);
  return { lab, ...(await converged(lab)) };
}

/** Lets pcs reach other nodes through pcsd, as `pcs cluster start NODE` does. */
export async function authorizePcs(lab: Lab) {
  await onAll(lab, 'echo hacluster:laboratory | chpasswd; systemctl start pcsd');
  await eventually(() => sh(lab, 'n1', `pcs host auth ${lab.nodes.join(' ')} -u hacluster -p laboratory`));
}

export async function doctor(lab: Lab) {
  const { stdout } = await lab.exec('n1', ['baton', 'doctor', '--json'], { reject: false });
  return Diagnosis.parse(JSON.parse(stdout));
}

export async function expectNoFinding(lab: Lab) {
  expect(await doctor(lab)).toMatchObject({ findings: [], unchecked: [], passed: Check.options });
}

/** Changes when systemd restarts either. */
export const identifyCluster = (lab: Lab) =>
  onAll(lab, 'systemctl show --property=InvocationID corosync pacemaker');

/** A new switch reaches the Southbound, which takes a northd. */
export const expectNorthd = (lab: Lab) =>
  sh(lab, 'hub', `ovn-nbctl --db=tcp:${lab.vip}:6641 --timeout=60 --wait=sb ls-add`);

/** Runs each of doctor's mends as it is printed, and gives the findings. */
export async function runMends(lab: Lab, fillIn = (mend: string) => mend) {
  const { findings } = await doctor(lab);
  for (const { mend } of findings) await sh(lab, 'n1', fillIn(mend!));
  return findings.map(({ code, node }) => (node === null ? code : `${code} ${node}`));
}
