import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { descendants, readXml } from '../../agents/lib/system/xml';
import { chooseReleases } from '../../orchestrator/demo/releases';
import { NODE_PROGRAM } from '../../orchestrator/lab/hub/software';
import type { Lab } from '../../orchestrator/lab/lab';
import {
  backupsOf,
  converged,
  deploy,
  eventually,
  expectNoFailedAction,
  expectNothingLost,
  expectRelease,
  labForTest,
  ledgerForTest,
  memberOf,
  RESOURCE,
  servingWithout,
  sh,
} from '../cluster/steps';
import { buildPackages, findFile, makeScratch } from '../packages/steps';

const [OLD, NEW] = ['1.0.0', '1.1.0'];
const AGENT = '/usr/lib/ocf/resource.d/baton/ovndb-servers';
const scratch = makeScratch(afterAll);

beforeAll(() =>
  Promise.all(
    [OLD, NEW].map((version) =>
      buildPackages(join(scratch, version), '--version', version, 'executable', 'deb'),
    ),
  ),
);

/** Takes away every Node.js, the lab's own too, and the Baton that the lab installed. */
async function strip(lab: Lab, node) {
  await sh(
    lab,
    node,
    `rm -rf /usr/local/bin/baton /usr/local/lib/baton /usr/lib/ocf/lib/baton /usr/lib/ocf/resource.d/baton
    rm -f /usr/bin/node /usr/bin/nodejs /usr/local/bin/node /usr/local/bin/nodejs
    umount --lazy ${NODE_PROGRAM}`,
  );
  expect(await sh(lab, node, `command -v node nodejs baton || :; find ${NODE_PROGRAM} -size +0`)).toBe('');
}

async function installDeb(lab: Lab, node, version) {
  copyFileSync(findFile(join(scratch, version), '.deb'), lab.diskPath(node, '/var/tmp/baton.deb'));
  await sh(lab, node, 'dpkg --install --no-triggers /var/tmp/baton.deb');
}

async function installExecutable(lab: Lab, node, version) {
  copyFileSync(join(scratch, version, 'baton'), lab.diskPath(node, '/var/tmp/baton'));
  await sh(lab, node, 'mv /var/tmp/baton /usr/local/bin/baton && baton install-agents');
}

/** Whatever a restart would change: the daemons, and Pacemaker's record of each action with its digests. */
async function fingerprint(lab: Lab) {
  const cib = readXml(await sh(lab, 'n1', 'cibadmin --query'), 'the CIB');
  const actions = descendants(cib)
    .filter(({ name }) => name === 'lrm_rsc_op')
    .map(({ attributes }) => attributes)
    .filter(({ id }) => id?.startsWith(RESOURCE))
    .map((action) =>
      ['on_node', 'id', 'call-id', 'op-digest', 'op-restart-digest'].map((name) => action[name]).join(),
    );
  expect(actions.length).toBeGreaterThanOrEqual(2 * lab.nodes.length);
  const onEach = (line) => Promise.all(lab.nodes.map((node) => sh(lab, node, line)));
  return {
    actions: actions.sort(),
    daemons: await onEach('cat /run/ovn/*.pid'),
    metaData: await onEach(`${AGENT} meta-data | sed '/^<resource-agent /s/ version="[^"]*"//'`),
  };
}

/** Each member's own report must say so, which takes a monitor and a background process of that version. */
function reporting(lab: Lab, versions) {
  return eventually(async () => {
    const { members } = await converged(lab);
    expect(Object.fromEntries(members.map(({ node, installed }) => [node, installed.baton]))).toEqual(
      versions,
    );
  }, 90_000);
}

test('without Node.js, an upgrade of Baton restarts nothing, and members of two versions work together', async () => {
  const lab = await labForTest();
  const install = (node, version) => (node === 'n3' ? installExecutable : installDeb)(lab, node, version);
  // The lab's fence agent needs Node.js to start.
  await eventually(() => sh(lab, 'n1', "crm_resource --locate --resource fencing | grep 'running on'"));
  for (const node of lab.nodes) await strip(lab, node);
  await Promise.all(lab.nodes.map((node) => install(node, OLD)));
  expect(JSON.parse(await sh(lab, 'n1', 'baton install-agents --json')), 'after the .deb').toMatchObject({
    changed: false,
  });

  const first = await deploy(lab);
  const ledger = await ledgerForTest(lab);
  await sh(lab, 'n1', 'crm_resource --wait');
  const before = await fingerprint(lab);

  // The master, and one backup such that both ways to install are upgraded.
  const [upgraded, old] = first.master === 'n3' ? backupsOf(first) : backupsOf(first).reverse();
  for (const node of [first.master, upgraded]) {
    const probing = lab.exec(
      node,
      ['sh', '-ec', `until [ -e /tmp/upgraded ]; do ${AGENT} validate-all; done`],
      {
        env: { OCF_CHECK_LEVEL: '0', OCF_RESKEY_master_ip: lab.vip },
        reject: false,
      },
    );
    await install(node, NEW);
    await sh(lab, node, 'touch /tmp/upgraded');
    expect(await probing, 'the agent, run throughout').toMatchObject({ exitCode: 0, stderr: '' });
  }
  await reporting(lab, { [first.master]: NEW, [upgraded!]: NEW, [old!]: OLD });
  expect(await sh(lab, 'n1', 'crm_simulate --live-check --run')).not.toMatch(
    /\* (Restart|Reload|Recover|Stop|Demote) /,
  );
  expect(await fingerprint(lab)).toEqual(before);

  // The old version takes over from the new, and the new ones copy from it.
  await sh(lab, old, `pcs node standby ${upgraded}`);
  await servingWithout(lab, upgraded);
  await sh(lab, old, `pcs node standby ${first.master}`);
  await eventually(() => sh(lab, old, `baton status --json | grep '"master": "${old}"'`));
  await ledger.progress();
  await sh(lab, old, `pcs node unstandby ${first.master} ${upgraded}`);
  const mixed = await converged(lab);
  expect(memberOf(mixed, mixed.master)).toMatchObject({ node: old, running: { baton: OLD } });

  // The old command updates all three across a schema change, and a new member takes over.
  const { to } = chooseReleases({});
  await lab.exec(old!, ['baton', 'update', '--run', lab.stageRelease('next', to), '--yes']);
  await expectRelease(lab, to);
  const last = await converged(lab);
  expect(memberOf(last, last.master).running.baton).toBe(NEW);
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);

  await sh(lab, 'n1', 'pcs node standby n2');
  await servingWithout(lab, 'n2');
  await sh(lab, 'n2', 'dpkg --remove --no-triggers baton-ha');
  expect(await sh(lab, 'n2', 'ls -d /usr/bin/baton /usr/lib/ocf/*/baton 2>/dev/null || :')).toBe('');
});
