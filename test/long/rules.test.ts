import { expect, test } from 'vitest';
import { isServed } from '../../orchestrator/demo/checks';
import { chooseReleases } from '../../orchestrator/demo/releases';
import {
  backupsOf,
  CLONE,
  converged,
  deploy,
  eventually,
  expectNoFailedAction,
  expectNothingLost,
  labForTest,
  ledgerForTest,
  memberOf,
  RESOURCE,
  servingWithout,
  sh,
  status,
} from '../cluster/steps';
import { codesOf, cut, mend, setAside } from '../cluster/cutting';

test('a member that was cut off is not promoted until it can catch up (rule 6)', async () => {
  const lab = await labForTest();
  const before = await deploy(lab);
  const [stale, fresh] = backupsOf(before);
  const ledger = await ledgerForTest(lab);

  await cut(lab, stale);
  await eventually(async () => {
    expect(codesOf(await status(lab), stale)).toEqual(
      expect.arrayContaining(['source-unreachable', 'below-floor']),
    );
  });
  await sh(
    lab,
    'n1',
    `crm_resource --move --promoted -r ${CLONE} -N ${stale}; crm_resource --wait --timeout 30s`,
  );
  await ledger.progress();
  expect((await status(lab)).master).toBe(before.master);

  // With both others banned, the stale member is the only candidate, and the cluster waits.
  await sh(
    lab,
    'n1',
    `pcs resource ban ${CLONE} ${fresh} --promoted; pcs resource ban ${CLONE} ${before.master} --promoted`,
  );
  await eventually(async () => {
    const state = await status(lab);
    expect(backupsOf(state)).toHaveLength(3);
    expect(memberOf(state, stale).unfit?.why).toMatch(new RegExp(`held by .*${before.master}`));
  });

  await mend(lab, stale);
  expect((await converged(lab)).master).toBe(stale);
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
});

test('a crash promotes a member on the live schema, and files that hold nothing more are dropped (rules 2, 6 and 7)', async () => {
  const lab = await labForTest();
  const { from, to } = chooseReleases({});
  const before = await deploy(lab);
  const [updated, plain] = backupsOf(before);
  await sh(lab, updated, lab.stageRelease('next', to));
  await eventually(async () => {
    const { live, installed } = memberOf(await status(lab), updated).databases.sb!;
    expect(installed).not.toEqual(live);
  });
  await sh(lab, before.master, 'ovn-nbctl --wait=sb ls-add before-the-crash');
  await eventually(() => sh(lab, plain, 'ovn-sbctl get Datapath_Binding before-the-crash tunnel_key'));

  // Fencing must not bring the node back before its absence has been seen.
  await sh(lab, plain, 'crm_attribute --name stonith-action --update off');
  await lab.powerOff(before.master);
  expect((await servingWithout(lab, before.master)).master).toBe(plain);
  await eventually(async () => expect(await isServed(lab, from)).toBe(true));

  await lab.powerOn(before.master);
  expect((await converged(lab)).master).toBe(plain);
  expect(await sh(lab, before.master, 'ovn-nbctl ls-list')).toContain('before-the-crash');
  await eventually(async () => expect(await setAside(lab, before.master)).toBe(''));
});

test('a dead daemon on the master is named, and the cluster serves again', async () => {
  const lab = await labForTest();
  await deploy(lab);
  // Pacemaker shows the reason of a failed monitor, but takes none with the watcher's report.
  for (const [pidfile, reason, finder] of [
    ['ovn-northd.pid', 'ovn-northd died', 'monitor'],
    ['ovnsb_db.pid', 'the Southbound server died', 'monitor'],
    ['ovn-northd.pid', 'ovn-northd died', 'watcher'],
  ]) {
    const { master } = await converged(lab);
    const watcher = finder === 'monitor' ? `/run/baton/${RESOURCE}/watcher.pid` : '';
    await sh(lab, master, `kill -KILL $(awk 1 ${watcher} /var/run/ovn/${pidfile})`);
    const shown = finder === 'monitor' ? reason : `asyncmon on ${master}`;
    await eventually(async () => expect(await sh(lab, 'n1', 'crm_mon -1')).toContain(shown));
    await eventually(async () => {
      const state = await status(lab);
      expect(state.members.filter(({ sync }) => sync === 'in-sync')).toHaveLength(2);
      expect(state.problems).toMatchObject([
        { code: 'failed-action', why: expect.stringContaining(reason!) },
      ]);
    });
    const add = `ls-add after-${pidfile}-${finder}`;
    await sh(lab, 'hub', `ovn-nbctl --db=tcp:${lab.vip}:6641 --timeout=20 --wait=sb ${add}`);
    await sh(lab, 'n1', `pcs resource cleanup ${RESOURCE}`);
  }
});
