import { expect, test } from 'vitest';
import { chooseReleases } from '../../orchestrator/demo/releases';
import type { Lab } from '../../orchestrator/lab/lab';
import { OPERATOR, SCHEMA_FOLDER } from '../../orchestrator/lab/layout';
import { SchemaDiff } from '../../schemas/schema-diff';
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
  servingWithout,
  sh,
  status,
} from './steps';

const LOGS = '/var/log/baton/test';

const update = (lab: Lab, command: string, options: string[] = [], onLine?: (line: string) => void) =>
  lab.exec('n1', ['baton', 'update', '--run', command, '--log-dir', LOGS, ...options], {
    reject: false,
    onLine,
  });

const listConstraints = (lab: Lab) => sh(lab, 'n1', 'cibadmin --query --scope constraints');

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
  const { exitCode, stdout, stderr } = await update(lab, command, [
    '--yes',
    '--ssh-user',
    OPERATOR,
    '--sudo',
  ]);
  expect(exitCode, stdout + stderr).toBe(0);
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
  expect(await sh(lab, 'n1', 'grep -rl hunter2 /var/log /var/lib/pacemaker || true')).toBe('');
});

test('an update that is refused, fails, times out or is interrupted leaves the cluster serving, and a rerun finishes', async () => {
  const lab = await labForTest();
  const { to } = chooseReleases({});
  const install = lab.stageRelease('next', to);
  const before = await deploy(lab);
  const [first, second] = backupsOf(before);
  const constraints = await listConstraints(lab);
  const ledger = await ledgerForTest(lab);
  const ended = (exitCode: number, text: string) => ({ exitCode, stderr: expect.stringContaining(text) });
  const expectKeptOut = async (node: string | undefined, ...others: object[]) => {
    const state = await servingWithout(lab, node);
    expect(state).toMatchObject({ master: before.master, problems: [{ code: 'kept-out', node }, ...others] });
    await ledger.progress();
  };

  expect(await update(lab, 'true')).toMatchObject(ended(3, '--yes'));
  expect(await update(lab, 'true', ['--yes', '--ssh-user', 'nobody'])).toMatchObject(
    ended(3, 'ssh must work'),
  );
  expect(await listConstraints(lab)).toBe(constraints);

  const failed = await update(lab, `${install}; [ $(hostname) != ${second} ]`, ['--yes']);
  expect(failed).toMatchObject(ended(1, `the command failed on ${second} (exit 1)`));
  await expectKeptOut(second);
  const diff = SchemaDiff.parse(JSON.parse(await sh(lab, second, 'baton schema diff --json')));
  expect(diff).toMatchObject({
    newFollowsOld: false,
    databases: [{ identical: true }, { identical: false }],
  });

  const slow = await update(lab, 'sleep 300 & echo $! > /run/slow.pid; wait', ['--yes', '--timeout', '1s']);
  expect(slow).toMatchObject(ended(1, `on ${second} timed out after 1s, and was ended`));
  expect(await sh(lab, second, 'ps -o stat= -p "$(cat /run/slow.pid)" || true')).toMatch(/^Z?$/);
  await expectKeptOut(second);

  const damaged = await update(lab, `: > ${SCHEMA_FOLDER}/ovn-sb.ovsschema`, ['--yes']);
  expect(damaged).toMatchObject(ended(1, `start failed on ${second}`));
  await expectKeptOut(second, { code: 'failed-action' });

  // The shell becomes baton, so its pid is baton's.
  const line = 'echo $$ > /run/update.pid; exec baton update --yes --run "$0"';
  let interrupting: Promise<unknown> | undefined;
  const onLine = (said: string) => {
    if (said.includes('handing the master over'))
      interrupting = sh(lab, 'n1', 'kill -INT "$(cat /run/update.pid)"');
  };
  const interrupted = await lab.exec('n1', ['sh', '-c', line, install], { reject: false, onLine });
  await interrupting;
  expect(interrupted).toMatchObject(ended(1, 'interrupted'));
  expect(interrupted.stdout).toContain(`${second}: cleared the failed start`);
  expect(interrupted.stdout).toContain(`${first}: in sync; the command changed nothing`);
  expect(await listConstraints(lab)).not.toContain('hand-over');
  await ledger.progress();
  await converged(lab);

  const rerun = await update(lab, install, ['--yes']);
  expect(rerun.exitCode, rerun.stdout + rerun.stderr).toBe(0);
  await expectRelease(lab, to);
  await expectNothingLost(ledger);
  expect(await listConstraints(lab)).toBe(constraints);
});
