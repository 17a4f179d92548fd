import { expect, test } from 'vitest';
import { isServed } from '../../orchestrator/demo/checks';
import { chooseReleases } from '../../orchestrator/demo/releases';
import { SCHEMA_FOLDER } from '../../orchestrator/lab/layout';
import { SchemaDiff } from '../../schemas/schema-diff';
import {
  backupsOf,
  CLONE,
  converged,
  deploy,
  eventually,
  expectNothingLost,
  expectRelease,
  labForTest,
  ledgerForTest,
  servingWithout,
  sh,
  status,
} from '../cluster/steps';
import {
  baton,
  batonUntil,
  counted,
  countRuns,
  expectExit,
  listConstraints,
  signalAt,
} from '../cluster/updating';

const { from, to } = chooseReleases({});

test('an update that is refused, fails, times out or is interrupted leaves the cluster serving', async () => {
  const lab = await labForTest();
  const install = lab.stageRelease('next', to);
  const before = await deploy(lab);
  const [, second] = backupsOf(before);
  const constraints = await listConstraints(lab);
  const ledger = await ledgerForTest(lab);
  const expectKeptOut = async (action: string) => {
    const state = await servingWithout(lab, second);
    expect(state).toMatchObject({ master: before.master, update: { state: 'stopped', remedy: { action } } });
    expect(state.problems).toContainEqual(expect.objectContaining({ code: 'kept-out', node: second }));
    await ledger.progress();
  };

  await expectExit(baton(lab, 'n1', 'update --run true'), 3, '--yes');
  await expectExit(baton(lab, 'n1', 'update --run true --yes --ssh-user nobody'), 3, 'ssh must work');
  await expectExit(baton(lab, 'n1', 'update --run true --yes --order n9'), 2, '"n9" is not a member');
  await expectExit(baton(lab, 'n1', 'update --resume --yes'), 3, '[nothing-to-resume]');
  expect(await status(lab)).toMatchObject({ converged: true, update: null });

  const failing = `${install}; [ $(hostname) != ${second} ]`;
  await expectExit(
    baton(lab, 'n1', 'update --yes --run', failing),
    1,
    `the command failed on ${second} (exit 1)`,
  );
  await expectKeptOut('resume');
  const diff = SchemaDiff.parse(JSON.parse(await sh(lab, second, 'baton schema diff --json')));
  expect(diff).toMatchObject({
    newFollowsOld: false,
    databases: [{ identical: true }, { identical: false }],
  });
  await expectExit(baton(lab, 'n1', 'update --yes --run true'), 3, '[update-unfinished]');

  const slow = 'sleep 300 & echo $! > /run/slow.pid; wait';
  await expectExit(
    baton(lab, 'n1', 'update --resume --yes --timeout 2s --run', slow),
    1,
    `on ${second} timed out after 2s, and was ended`,
  );
  expect(await sh(lab, second, 'ps -o stat= -p "$(cat /run/slow.pid)" || true')).toMatch(/^Z?$/);
  await expectKeptOut('resume');

  const twice = signalAt(
    lab,
    'n1',
    'update --resume --yes --timeout 5m'.split(' '),
    'INT',
    'running the command',
    'Ctrl-C again',
  );
  await expectExit(twice, 1, `interrupted; the command on ${second} was ended`);
  await expectKeptOut('resume');

  await expectExit(
    baton(lab, 'n1', 'update --resume --yes --run', `: > ${SCHEMA_FOLDER}/ovn-sb.ovsschema`),
    1,
    `start failed on ${second}`,
  );
  await expectKeptOut('rollback');

  // One Ctrl-C lets the command end by itself, and the member come back.
  const once = signalAt(
    lab,
    'n1',
    ['update', '--resume', '--yes', '--run', `sleep 2; ${install}`],
    'INT',
    'running the command',
  );
  const said = await expectExit(
    once,
    1,
    `${second}: cleared the failed start`,
    `${second}: in sync`,
    '[interrupted]',
  );
  expect(said).not.toContain('handing the master over');
  expect(await status(lab)).toMatchObject({ converged: true, master: before.master });

  await expectExit(baton(lab, 'n1', 'update --resume --yes'), 0);
  await expectRelease(lab, to);
  await expectExit(baton(lab, 'n1', 'update --resume --yes'), 0, 'Nothing is left to resume');
  await expectNothingLost(ledger);
  expect(await listConstraints(lab)).toBe(constraints);
});

test("an abort removes Baton's additions alone, and a frozen holder can change nothing afterwards", async () => {
  const lab = await labForTest();
  const before = await deploy(lab);
  const [first, second] = backupsOf(before);
  await sh(
    lab,
    'n1',
    `crm_resource --ban --promoted --resource ${CLONE} --node ${second} 2>/dev/null
     pcs resource create bystander ocf:pacemaker:Dummy`,
  );
  await eventually(() => sh(lab, 'n1', 'crm_resource --locate --resource bystander | grep "running on"'));
  await sh(
    lab,
    'n1',
    'crm_resource --fail --resource bystander --node "$(crm_resource --locate --quiet --resource bystander)"',
  );
  const bystanderFailure = () =>
    sh(
      lab,
      'n1',
      'crm_failcount --query --resource bystander --node n1; crm_mon -1 | grep -i "bystander.* on .*error"',
    );
  const failure = await eventually(bystanderFailure);
  const constraints = await listConstraints(lab);
  const ledger = await ledgerForTest(lab);

  const frozen = batonUntil(
    lab,
    'n1',
    ['update', '--yes', '--run', 'until [ -e /run/installed ]; do sleep 0.2; done'],
    ['running the command'],
    async (pid) => {
      await expectExit(baton(lab, 'n2', 'update --abort --yes'), 3, '[update-running]');
      await sh(lab, 'n1', `kill -STOP ${pid}`);
      try {
        await expectExit(baton(lab, 'n2', 'update --abort --yes'), 3, `still running on ${first}`);
        await sh(lab, first, 'touch /run/installed');
        await expectExit(baton(lab, 'n2', 'update --abort --yes'), 0, `${first} starts again`);
      } finally {
        await sh(lab, first, 'touch /run/installed');
        await sh(lab, 'n1', `kill -CONT ${pid}`);
      }
    },
  );
  await expectExit(frozen, 1, '[lease-lost]');
  expect(await converged(lab)).toMatchObject({ master: before.master, update: null });
  expect(await listConstraints(lab)).toBe(constraints);
  expect(await bystanderFailure()).toBe(failure);
  await expectExit(baton(lab, 'n3', 'update --abort --yes'), 0, 'Nothing was changed');
  await expectNothingLost(ledger);
});

test('after the loss of the node that ran it, an update goes on without that member, which stays pending', async () => {
  const lab = await labForTest();
  const install = counted(lab.stageRelease('next', to));
  const before = await deploy(lab);
  const [first, lost] = backupsOf(before);
  await sh(lab, 'n1', 'crm_attribute --name stonith-action --update off');
  const ledger = await ledgerForTest(lab);

  await batonUntil(lab, lost, ['update', '--yes', '--run', install], ['starting the member'], () =>
    lab.powerOff(lost!),
  );
  const cut = new Date().toISOString();
  await servingWithout(lab, lost);
  await expectExit(baton(lab, first, 'update --resume --yes --sync-timeout 5s'), 1, `--defer ${lost}`);
  await expectExit(baton(lab, first, 'update --resume --yes'), 3, '[offline]');
  const resume = `update --resume --yes --sync-timeout 5m --defer ${lost}`;
  await expectExit(baton(lab, first, resume), 3, '[last-backup]');
  await expectExit(baton(lab, first, `${resume} --allow-no-backup`), 4, `${lost}: pending; last observed at`);
  expect(await isServed(lab, to)).toBe(true);

  const entry = async () => (await status(lab)).update!.nodes.find(({ node }) => node === lost)!;
  const observedWith = ({ sb }) => ({ observed: { schemas: { sb: { version: sb.schema.version } } } });
  expect(await entry()).toMatchObject({ state: 'pending', changed: null, ...observedWith(from) });
  expect((await entry()).observed!.time < cut).toBe(true);

  await lab.powerOn(lost!);
  expect(await converged(lab)).toMatchObject({ master: first, update: { state: 'pending' } });
  await expectExit(baton(lab, lost, 'update --resume --yes'), 0);
  expect(await entry()).toMatchObject({ state: 'done', changed: true, ...observedWith(to) });
  expect(await countRuns(lab)).toEqual([1, 1, 1]);
  await expectRelease(lab, to);
  await expectNothingLost(ledger);
});
