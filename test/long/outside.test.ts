import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { chooseReleases } from '../../orchestrator/demo/releases';
import type { Lab } from '../../orchestrator/lab/lab';
import { HUB, OPERATOR } from '../../orchestrator/lab/layout';
import { Diagnosis } from '../../schemas/doctor';
import { backupsOf, converged, labForTest, RESOURCE, sh } from '../cluster/steps';
import { baton, expectExit } from '../cluster/updating';
import { buildPackage } from '../orchestrator/core/schemas/packages';
import { adopt, readPids, stockLab } from './adopting';

const LOGIN_SHELLS = { n1: 'tcsh', n2: 'fish', n3: 'zsh' };

const put = (lab: Lab, machine, file, input) =>
  lab.exec(machine, ['sh', '-c', 'mkdir -p "${0%/*}"; cat > "$0"', file], { input });

/** The hub becomes an operator's machine, with no Pacemaker and no OVN. No node's login shell is a POSIX one. */
async function moveOutside(lab: Lab) {
  await sh(
    lab,
    HUB,
    `for tool in /usr/sbin/cibadmin /usr/sbin/crm_* /usr/sbin/attrd_updater /usr/sbin/pcs /usr/bin/ovsdb-*; do
       mount --bind /dev/null $tool
     done
     for folder in /usr/share/ovn /usr/lib/ocf; do mount -t tmpfs tmpfs $folder; done`,
  );
  const settings = `via: n1\nssh-user: ${OPERATOR}\nsudo: yes\n`;
  await put(lab, HUB, '/etc/baton/baton.yaml', settings);
  for (const [node, shell] of Object.entries(LOGIN_SHELLS)) {
    await sh(lab, node, `path=$(which ${shell}); sed -i "/^${OPERATOR}:/s|/bin/bash|$path|" /etc/passwd`);
    expect(await sh(lab, HUB, `ssh -l ${OPERATOR} ${node} printenv SHELL`)).toContain(shell);
  }
  return settings;
}

async function diagnose(lab: Lab) {
  const { stdout, stderr } = await baton(lab, HUB, 'doctor --json');
  expect(stdout, stderr).not.toBe('');
  return Diagnosis.parse(JSON.parse(stdout));
}

test('an operator deploys, mends, rehearses and restores from outside, whatever the login shells', async () => {
  const lab = await labForTest();
  const settings = await moveOutside(lab);
  const run = (line: string, exit: number, ...texts: string[]) =>
    expectExit(baton(lab, HUB, line), exit, ...texts);

  const setup = `setup --master-ip ${lab.vip} --cidr-netmask ${lab.prefixLength} --manage-northd --yes`;
  const agent = '/usr/lib/ocf/resource.d/baton/ovndb-servers';
  await sh(lab, 'n1', `chmod -x ${agent}`);
  await run(setup, 3, `${agent} is missing on n1`);
  await sh(lab, 'n1', `chmod +x ${agent}`);
  await run(setup, 0, 'Added.');
  await run(setup, 0, 'already set up');
  const { master } = await converged(lab);

  expect(await diagnose(lab)).toMatchObject({ findings: [], unchecked: [] });
  await run(`switchover --to ${master} --hold forgotten --yes`, 0);
  await sh(
    lab,
    'n1',
    `crm_attribute --name stonith-enabled --update false
     cibadmin --delete -X '<rsc_order id="${RESOURCE}-vip-after-promote"/>'`,
  );
  await sh(lab, 'n2', `sed -i 's/\\(<resource-agent .* version="\\)[^"]*/\\10.0.9/' ${agent}`);
  const { findings } = await diagnose(lab);
  expect(findings.map(({ code }) => code)).toEqual([
    'fencing-off',
    'vip-not-ordered',
    'master-held',
    'agent-stale',
  ]);
  for (const { mend } of findings) await lab.exec(HUB, ['tcsh', '-c', mend!]);
  expect(await diagnose(lab)).toMatchObject({ findings: [], unchecked: [] });

  // A site may give all its machines the same file.
  await put(lab, 'n1', '/etc/baton/baton.yaml', settings);
  const folder = mkdtempSync(join(tmpdir(), 'baton-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const { from, to } = chooseReleases({});
  for (const [kind, { nb, sb }] of [
    ['deb', from],
    ['rpm', to],
  ] as const) {
    const file = buildPackage(kind, folder, { [`usr/${nb.file}`]: nb.text, [`usr/${sb.file}`]: sb.text });
    await put(lab, HUB, `/root/central.${kind}`, readFileSync(file));
  }
  await run('schema diff', 0, 'NEW is installed on n1', 'identical');
  await run(
    `schema diff /root/central.deb /root/central.rpm --resource ${RESOURCE}`,
    0,
    to.sb.schema.version,
  );
  await run('schema rehearse /root/central.rpm', 0, to.sb.schema.version);
  await run('update --dry-run --run true --schemas /root/central.rpm', 0, to.sb.schema.version);

  await run('snapshot location add archive --path /srv/snapshots', 0, 'Available');
  await run('snapshot location set archive --copies 3', 0, 'Available');
  await run('snapshot location validate', 0, 'archive');
  await run('snapshot location list', 0, 'archive');
  await sh(lab, master, 'ovn-nbctl ls-add kept');
  await run('snapshot create first --location archive', 0, 'Took the snapshot first');
  await sh(lab, master, 'ovn-nbctl ls-del kept');
  await run('snapshot list', 0, 'first');
  // This machine's OVN keeps its files elsewhere than the nodes'.
  const shelf = '/var/lib/ovn/baton/set-aside';
  await sh(
    lab,
    'n2',
    `mkdir -p ${shelf}; cp /var/lib/ovn/ovnnb_db.db ${shelf}/20260101T000000.000Z-ovnnb_db.db`,
  );
  const elsewhere = (line: string) => sh(lab, HUB, `OVN_DBDIR=/etc/ovn baton snapshot ${line}`);
  expect(await elsewhere('list')).toContain('20260101T000000.000Z-set-aside-n2');
  await elsewhere('verify 20260101T000000.000Z-set-aside-n2');
  await run('snapshot verify first', 0);
  await run('snapshot verify first --deep', 0);
  await run('snapshot restore first --yes', 0);
  const restored = await converged(lab);
  expect(await sh(lab, restored.master, 'ovn-nbctl ls-list')).toContain('(kept)');
  for (const node of lab.nodes)
    await sh(lab, node, `truncate -c -s 10 /srv/snapshots/${RESOURCE}/first/*.db`);
  const damaged = await baton(lab, HUB, 'snapshot verify first --deep --json');
  expect([damaged.exitCode, JSON.parse(damaged.stdout).good], damaged.stderr).toEqual([1, false]);
  await run('snapshot prune first --yes', 0, 'Removed 1 of 1');
  await run('snapshot location remove archive --yes', 0, 'Removed location');

  const [backup] = backupsOf(restored);
  const failing = `seq 100000; echo "E: hunter$((1 + 1))!" >&2; exit 100`;
  await expectExit(
    baton(lab, HUB, `update --yes --no-snapshot --log-dir /var/log/outside --order ${backup} --run`, failing),
    1,
    '  | 100000\n',
    '  | E: hunter2!\n',
    `the command failed on ${backup} (exit 100). Its output is in hub:/var/log/outside/${backup}.log`,
    'The logs are in hub:/var/log/outside',
  );
  expect(await sh(lab, 'n1', 'cibadmin --query')).not.toContain('hunter2');
  expect(await sh(lab, HUB, 'cat /var/log/outside/events.jsonl')).not.toContain('hunter2');
  await run('update --resume --yes --run true', 0);
});

test('an operator adopts the stock agent from outside, whatever the login shells', async () => {
  const { lab, master } = await stockLab();
  await moveOutside(lab);
  const pids = await readPids(lab, master);
  expect(await adopt(lab, HUB)).toMatchObject({ converged: true, master, snapshot: expect.any(String) });
  expect(await readPids(lab, master)).toBe(pids);
});
