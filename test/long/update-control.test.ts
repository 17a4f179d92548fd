import { describe, expect, test } from 'vitest';
import { isServed } from '../../orchestrator/demo/checks';
import { chooseReleases } from '../../orchestrator/demo/releases';
import { RELEASES } from '../../orchestrator/lab/layout';
import { readRelease } from '../../orchestrator/lab/release';
import { HookResult } from '../../schemas/hook';
import { UpdateEvent } from '../../schemas/update-event';
import {
  backupsOf,
  converged,
  deploy,
  expectNoFailedAction,
  expectNothingLost,
  expectRelease,
  labForTest,
  ledgerForTest,
  sh,
  status,
} from '../cluster/steps';
import { baton, counted, countRuns, expectExit, nbctl, sbctl, signalAt } from '../cluster/updating';
import { hasReleases, releaseFolder } from '../shared-data';

const { to } = chooseReleases({});

test('a restart follows an order, checks health between nodes, and tells of it in JSON', async () => {
  const lab = await labForTest();
  const before = await deploy(lab);
  const [first, second] = backupsOf(before);
  const ledger = await ledgerForTest(lab);
  const listServers = () =>
    Promise.all(lab.nodes.map((node) => sh(lab, node, 'cat /var/run/ovn/ovnsb_db.pid')));
  const servers = await listServers();

  const health = `[ $(hostname) != ${second} ] || [ -e /run/well ]`;
  const stopped = await baton(
    lab,
    'n1',
    `restart --yes --json --order ${before.master},${second} --health-command`,
    health,
  );
  expect(stopped.exitCode, stopped.stderr).toBe(1);
  const events = stopped.stdout.split('\n').map((line) => UpdateEvent.parse(JSON.parse(line)));
  expect(events.filter(({ event }) => !['wait', 'let-in', 'begin'].includes(event))).toMatchObject([
    {
      event: 'plan',
      steps: [
        { from: before.master, to: first },
        { node: before.master },
        { node: second },
        {},
        { node: first },
      ],
    },
    { event: 'hand-over', to: first },
    { event: 'end-hand-over', master: first },
    { event: 'keep-out', node: before.master },
    { event: 'accept', changes: [] },
    { event: 'check-health', node: before.master },
    { event: 'keep-out', node: second },
    { event: 'accept', node: second },
    { event: 'halt', code: 'health-failed' },
  ]);

  await sh(lab, second, 'touch /run/well');
  await expectExit(baton(lab, 'n2', 'restart --resume --yes'), 0, health);
  for (const [index, pid] of (await listServers()).entries()) expect(pid).not.toBe(servers[index]);
  await expectExit(baton(lab, 'n3', 'update --yes --run true'), 0, 'the command changed nothing on any node');
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
});

test('from outside, with baton.yaml, a command reboots every node, the one that it came through included', async () => {
  const lab = await labForTest();
  await deploy(lab);
  const ledger = await ledgerForTest(lab);
  const run = `${counted(lab.stageRelease('next', to))}; systemctl reboot`;
  const input = `via: n2\nupdate:\n  run: ${JSON.stringify(run)}\n  reboot: yes\n`;
  await lab.exec('hub', ['sh', '-c', 'mkdir -p /etc/baton; cat > /etc/baton/baton.yaml'], { input });
  const update = lab.exec('hub', ['baton', 'update', '--yes'], { reject: false, timeout: 480_000 });
  const said = await expectExit(update, 0);
  expect(said.match(/back from its reboot/g)).toHaveLength(3);
  expect(await countRuns(lab)).toEqual([1, 1, 1]);
  await expectRelease(lab, to);
  await expectNothingLost(ledger);
});

test('hooks that are fired on all nodes at once take turns, also after a kill and with Pacemaker down', async () => {
  const lab = await labForTest();
  const install = lab.stageRelease('next', to);
  const [first, second] = backupsOf(await deploy(lab));
  const ledger = await ledgerForTest(lab);
  const hook = async (node, line) =>
    HookResult.parse(JSON.parse((await baton(lab, node, `hook ${line} --json`)).stdout));

  expect(await hook(first, 'before-update --dry-run')).toMatchObject({
    outcome: 'ready',
    changed: true,
    finished: true,
  });
  await signalAt(lab, first, ['hook', 'before-update', '--id', 'next'], 'KILL', 'stopping the member');
  expect(await hook(second, 'before-update --id next')).toMatchObject({ outcome: 'ready', changed: true });
  expect(await hook(second, 'before-update --id next')).toMatchObject({ outcome: 'ready', changed: false });
  expect(await hook(first, 'before-update --id next --timeout 2s')).toMatchObject({
    outcome: 'refused',
    code: 'not-its-turn',
  });
  await lab.stopCluster(second!);
  expect(await hook(second, 'after-update')).toMatchObject({ outcome: 'refused', code: 'pacemaker-down' });
  await lab.startCluster(second!);

  const script = `baton hook before-update --id next
    mkdir ${RELEASES}/turn; ${install}; rmdir ${RELEASES}/turn
    baton hook after-update`;
  await Promise.all(lab.nodes.map((node) => sh(lab, node, script)));
  await expectRelease(lab, to);
  for (const node of lab.nodes) {
    expect(await hook(node, 'before-update --id next')).toMatchObject({
      outcome: 'already-updated',
      changed: false,
    });
    expect(await hook(node, 'after-update')).toMatchObject({ outcome: 'nothing-to-do', finished: true });
  }
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
});

describe.skipIf(!hasReleases)("on OVN's real schemas (needs ../shared)", () => {
  async function labBetween(older: string, newer: string) {
    const lab = await labForTest({ schemas: releaseFolder(older) });
    const [last, next] = [older, newer].map((version) => readRelease(releaseFolder(version)));
    const { master } = await deploy(lab);
    const commands = {
      install: counted(lab.stageRelease('next', next!)),
      uninstall: counted(lab.stageRelease('last', last!)),
    };
    return { lab, last: last!, next: next!, master, ledger: await ledgerForTest(lab), ...commands };
  }

  test('23.06.4 to 23.09.0, whose Southbound has the lower version, is rolled back before the schema has moved', async () => {
    const { lab, last, master, ledger, install, uninstall } = await labBetween('23.06.4', '23.09.0');
    await expectExit(baton(lab, 'n1', 'update --yes --pause-before-master --run', install), 0, 'paused');
    expect(await status(lab)).toMatchObject({
      health: 'healthy',
      update: { state: 'paused', schemaMoved: false },
    });
    await expectExit(baton(lab, 'n2', 'rollback --yes --run', uninstall), 0, 'The schema does not move');
    await expectRelease(lab, last);
    expect((await converged(lab)).master).toBe(master);
    expect(await countRuns(lab)).toEqual(lab.nodes.map((node) => (node === master ? 0 : 2)));
    await expectNothingLost(ledger);
  });

  test('23.06.4 to 23.09.0 is rolled back after the schema has moved, and then redone', async () => {
    const { lab, last, next, ledger, install, uninstall } = await labBetween('23.06.4', '23.09.0');

    await expectExit(baton(lab, 'n1', 'update --yes --run', install), 0);
    await expectRelease(lab, next);
    await nbctl(lab, 'ls-add since');
    await expectExit(baton(lab, 'n3', 'update --yes --run', uninstall), 1, '[schema-goes-back]');
    await expectExit(baton(lab, 'n3', 'update --abort --yes'), 0);
    await expectExit(
      baton(lab, 'n3', 'rollback --yes --accept-data-loss --run', uninstall),
      0,
      'recorded the consent',
    );
    await expectRelease(lab, last);
    expect(await nbctl(lab, 'ls-list')).toContain('since');

    await expectExit(baton(lab, 'n1', 'update --yes --run', install), 0);
    await expectRelease(lab, next);
    await expectNothingLost(ledger);
    await expectNoFailedAction(lab);
  });

  test('an stt tunnel stops 25.03 to 25.09 with the old master serving', async () => {
    const { lab, last, master, ledger, install } = await labBetween('25.03.0', '25.09.0');
    await sbctl(lab, 'chassis-add compute-7 stt 192.0.2.7');
    const row = 'chassis_name="compute-7" type="stt"';
    await expectExit(baton(lab, 'n2', `update --dry-run --schemas ${RELEASES}/next`), 3, row);
    await expectExit(baton(lab, 'n2', 'update --yes --run', install), 1, row, '[conversion-blocked]');
    expect((await converged(lab)).master).toBe(master);
    expect(await isServed(lab, last)).toBe(true);
    await expectNothingLost(ledger);
  });
});
