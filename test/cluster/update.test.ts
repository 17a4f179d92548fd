import { expect, test } from 'vitest';
import { isServed } from '../../orchestrator/demo/checks';
import { chooseReleases } from '../../orchestrator/demo/releases';
import type { Lab } from '../../orchestrator/lab/lab';
import { OPERATOR, RELEASES } from '../../orchestrator/lab/layout';
import {
  backupsOf,
  CLONE,
  converged,
  deploy,
  eventually,
  expectNoFailedAction,
  expectNothingLost,
  expectRelease,
  labForTest,
  ledgerForTest,
  RESOURCE,
  sh,
  status,
} from './steps';
import {
  baton,
  counted,
  countRuns,
  editRelease,
  expectExit,
  listConstraints,
  sbctl,
  signalAt,
} from './updating';

const LOGS = '/var/log/baton/test';

/** How often Pacemaker has run `action` on `resource`, on all nodes together. */
async function countActions(lab: Lab, action: string, resource: string) {
  const logs = await Promise.all(
    lab.nodes.map((node) => sh(lab, node, 'cat /var/log/pacemaker/pacemaker.log')),
  );
  return logs.join('\n').split(`Result of ${action} operation for ${resource} on`).length - 1;
}

test('a cluster made by the printed pcs commands is updated with one hand-over, and nothing else is touched', async () => {
  const lab = await labForTest();
  const { to } = chooseReleases({});
  const settings = `--master-ip ${lab.vip} --cidr-netmask ${lab.prefixLength} --manage-northd`;
  await sh(lab, 'n1', `cd /var/tmp; baton setup ${settings} --print > setup.sh; sh -e setup.sh`);
  await sh(lab, 'n1', 'pcs resource create bystander ocf:pacemaker:Dummy clone');
  const before = await converged(lab);
  expect(await sh(lab, 'n1', `baton setup ${settings} --yes`)).toContain('already set up');
  await eventually(async () => expect(await countActions(lab, 'start', 'bystander')).toBe(3));

  const [banned, successor] = backupsOf(before);
  await sh(lab, 'n1', `crm_resource --ban --promoted --resource ${CLONE} --node ${banned} 2>/dev/null`);
  const constraints = await listConstraints(lab);
  const ledger = await ledgerForTest(lab);

  const command = `: hunter2; cat; echo "$SUDO_USER as $(id -un)"; ${lab.stageRelease('next', to)}`;
  const line = `update --yes --private-command --ssh-user ${OPERATOR} --sudo --log-dir ${LOGS} --run`;
  const stdout = await expectExit(baton(lab, 'n1', line, command), 0);
  expect(stdout.match(/n\d(?=: in sync; sb schema)/g)).toEqual([banned, successor, before.master]);

  expect(await status(lab)).toMatchObject({ converged: true, master: successor });
  await expectRelease(lab, to);
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
  expect(await countActions(lab, 'promote', RESOURCE)).toBe(2);
  expect(await countActions(lab, 'start', `${RESOURCE}-vip`)).toBe(2);
  expect(await countActions(lab, 'stop', 'bystander')).toBe(0);
  expect(await listConstraints(lab)).toBe(constraints);

  expect(await sh(lab, 'n1', `cat ${LOGS}/n2.log`)).toBe(`${OPERATOR} as root`);
  expect(await sh(lab, 'n1', `stat -c %a ${LOGS} ${LOGS}/* | sort -u`)).toBe('600\n700');
  expect(await sh(lab, 'n1', `tail -n 1 ${LOGS}/events.jsonl`)).toContain('"event":"done"');
  expect(await sh(lab, 'n1', 'grep -rl hunter2 /var/log /var/lib/pacemaker /var/lib/baton || true')).toBe('');
});

test('one update runs at a time, is resumed from other nodes after kills, stops at a blocking row, and is rolled back', async () => {
  const lab = await labForTest();
  const { from, to: derived } = chooseReleases({});
  const to = editRelease(
    derived,
    'sb',
    ({ Encap }) => (Encap.columns.type.type.key.enum = ['set', ['geneve']]),
  );
  const [install, uninstall] = [counted(lab.stageRelease('next', to)), lab.stageRelease('last', from)];
  const { master } = await deploy(lab);
  const ledger = await ledgerForTest(lab);
  await sbctl(lab, 'chassis-add old vxlan 192.0.2.7');

  const configuration = () => sh(lab, 'n1', 'cibadmin --query --scope configuration');
  const untouched = await configuration();
  const dryRun = `update --dry-run --schemas ${RELEASES}/next`;
  await expectExit(
    baton(lab, 'n1', dryRun),
    3,
    'chassis_name="old"',
    'New schemas go live in step 3',
    'ovn-controllers',
  );
  expect(await configuration()).toBe(untouched);

  const both = await Promise.all(['n2', 'n3'].map((node) => baton(lab, node, 'update --yes --run', install)));
  const [stopped, refused] = both.toSorted((a, b) => a.exitCode! - b.exitCode!);
  expect(refused).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('[update-running]') });
  expect(stopped).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('[conversion-blocked]') });
  expect(await status(lab)).toMatchObject({
    master,
    update: { state: 'stopped', schemaMoved: false, remedy: { command: 'baton update --resume' } },
  });
  expect(await isServed(lab, from)).toBe(true);

  await sbctl(lab, 'chassis-del old');
  await expectExit(baton(lab, 'n1', 'update --resume'), 3, install, '--yes');
  const findCommand = (node) =>
    sh(
      lab,
      node,
      `grep -rlF /var/tmp/runs /var/log /var/lib/pacemaker /var/lib/baton | xargs -r stat -c '%a %n'`,
    );
  for (const node of lab.nodes)
    expect(await findCommand(node)).toBe(`600 /var/lib/baton/commands-${RESOURCE}.json`);
  const resume = ['update', '--resume', '--yes'];
  await signalAt(lab, 'n1', resume, 'KILL', 'stopping the member');
  await signalAt(lab, 'n2', resume, 'KILL', 'handing the master over');
  await expectExit(baton(lab, 'n3', resume.join(' ')), 0);
  await expectRelease(lab, to);
  expect(await countRuns(lab)).toEqual([1, 1, 1]);
  for (const node of lab.nodes) expect(await findCommand(node)).toBe('');

  const novelty = Object.keys(to.sb.schema.tables.SB_Global.columns).find((name) => name.startsWith('demo_'));
  const update = { op: 'update', table: 'SB_Global', where: [], row: { [novelty!]: 'precious' } };
  await lab.exec('hub', [
    'ovsdb-client',
    'transact',
    `tcp:${lab.vip}:6642`,
    JSON.stringify(['OVN_Southbound', update]),
  ]);
  await expectExit(
    baton(lab, 'n1', 'rollback --yes --run', uninstall),
    1,
    `SB_Global.${novelty}`,
    '[loss-not-accepted]',
  );
  expect(await isServed(lab, to)).toBe(true);
  await expectExit(baton(lab, 'n2', 'rollback --resume --accept-data-loss --yes'), 0);
  await expectRelease(lab, from);

  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
  expect(await listConstraints(lab)).not.toContain('baton-');
});
