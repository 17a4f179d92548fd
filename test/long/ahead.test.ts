import { expect, test } from 'vitest';
import { isServed } from '../../orchestrator/demo/checks';
import { chooseReleases } from '../../orchestrator/demo/releases';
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
  sh,
  status,
} from '../cluster/steps';
import { baton, batonUntil, editRelease, expectExit, sbctl, signalAt } from '../cluster/updating';

const { from, to } = chooseReleases({});
const CUE = 'converting ahead';

/** Every backup runs the new Southbound schema, and the master still the old one. */
const awaitAhead = (lab, count) =>
  eventually(async () => {
    const state = await status(lab);
    const ahead = state.members.filter(
      ({ sync, databases }) => sync === 'in-sync' && databases.sb?.live?.version === to.sb.schema.version,
    );
    expect(ahead).toHaveLength(count);
    expect(await isServed(lab, from)).toBe(true);
    return ahead;
  });

test('a chain goes ahead, goes back at an abort, and is then handed over with no copy from the new master', async () => {
  const lab = await labForTest();
  const { master } = await deploy(lab, '--param', 'chain_above_mb=0');
  const ledger = await ledgerForTest(lab);
  const update = ['update', '--run', lab.stageRelease('next', to), '--yes'];

  await signalAt(lab, master, update, 'KILL', CUE);
  await awaitAhead(lab, 2);
  await ledger.progress();
  await expectExit(baton(lab, master, 'update --abort --yes'), 0);
  await eventually(async () => {
    for (const { databases } of (await converged(lab)).members)
      expect(databases.sb?.live?.version).toBe(from.sb.schema.version);
  });

  await expectExit(baton(lab, master, update[0], ...update.slice(1)), 0, CUE);
  await expectRelease(lab, to);
  const successor = (await status(lab)).master;
  const log = await sh(lab, successor, 'cat /var/log/pacemaker/pacemaker.log');
  expect(log).not.toMatch(/converted (nb|sb)/);
  expect(await sh(lab, successor, 'baton snapshot list')).toContain(`before-conversion-${successor}`);
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
});

test('a row that the new schema cannot hold ends the attempt, and the update names it', async () => {
  const lab = await labForTest();
  const { master } = await deploy(lab);
  const ledger = await ledgerForTest(lab);
  const narrow = editRelease(
    to,
    'sb',
    ({ Encap }) => (Encap.columns.type.type.key.enum = ['set', ['geneve']]),
  );

  await signalAt(lab, master, ['update', '--run', lab.stageRelease('next', narrow), '--yes'], 'KILL', CUE);
  const [{ node }] = await awaitAhead(lab, 1);
  await sbctl(lab, 'chassis-add late vxlan 198.51.100.1');
  await eventually(async () =>
    expect(memberOf(await converged(lab), node).databases.sb?.live?.version).toBe(from.sb.schema.version),
  );
  await expectExit(baton(lab, master, 'update --resume --yes'), 1, 'conversion-blocked', 'vxlan');
  expect(await isServed(lab, from)).toBe(true);

  await sbctl(lab, 'chassis-del late');
  await expectExit(baton(lab, master, 'update --resume --yes'), 0, CUE);
  await expectRelease(lab, narrow);
  await expectNothingLost(ledger);
});

test('a master that dies while the chain is ahead is succeeded on the new schemas', async () => {
  const lab = await labForTest();
  const before = await deploy(lab, '--param', 'chain_above_mb=0');
  const [backup] = backupsOf(before);
  const ledger = await ledgerForTest(lab);
  const update = ['update', '--run', lab.stageRelease('next', to), '--yes'];
  await batonUntil(lab, backup, update, [CUE], (pid) => sh(lab, backup, `kill -KILL ${pid}`));
  await awaitAhead(lab, 2);

  await sh(lab, before.master, 'kill -KILL $(cat /run/ovn/ovnsb_db.pid)');
  await eventually(async () => expect(await isServed(lab, to)).toBe(true));
  await eventually(async () =>
    expect((await status(lab)).members.filter(({ sync }) => sync === 'in-sync')).toHaveLength(2),
  );
  // Pacemaker remembers the dead server for two minutes.
  await expectExit(baton(lab, backup, 'update --resume --yes'), 4, '[failed-action]');
  await sh(lab, backup, 'pcs resource cleanup');
  await expectRelease(lab, to);
  await expectNothingLost(ledger);
});
