import { expect, test } from 'vitest';
import { CLONE, converged, deploy, eventually, labForTest, RESOURCE, sh, status } from '../cluster/steps';
import { signal } from '../faults/tools';

const watcherOf = (lab, node) => sh(lab, node, `cat /run/baton/${RESOURCE}/watcher.pid`);

test('the watcher gives way to a new program, and reports a dead server before any monitor could', async () => {
  const lab = await labForTest();
  const { master } = await deploy(lab);

  const first = await watcherOf(lab, master);
  await sh(lab, master, 'echo >>/usr/lib/ocf/lib/baton/ovndb-servers.cjs');
  await eventually(async () => expect(await watcherOf(lab, master)).not.toBe(first));
  await eventually(() => sh(lab, master, `test ! -e /proc/${first}`));

  await sh(
    lab,
    'n1',
    `pcs resource update ${RESOURCE} op monitor interval=3600s timeout=60s role=Promoted op monitor interval=3601s timeout=60s role=Unpromoted
     crm_resource --wait`,
  );
  await signal(lab, master, 'sb', 'KILL');
  const failed = await eventually(async () => {
    const state = await status(lab);
    expect([null, master]).not.toContain(state.master);
    expect(JSON.stringify(state.problems)).toContain('the Southbound server died');
    return state;
  });
  await sh(lab, 'n1', `crm_resource --cleanup --resource ${RESOURCE}`);
  await converged(lab);

  // In maintenance an operator may stop a server by hand.
  await sh(
    lab,
    'n1',
    `crm_resource --resource ${CLONE} --meta --set-parameter maintenance --parameter-value true`,
  );
  await signal(lab, failed.master, 'nb', 'KILL');
  await eventually(async () =>
    expect(await sh(lab, failed.master, 'cat /var/log/pacemaker/pacemaker.log')).toMatch(
      /Northbound server died.* does not manage/,
    ),
  );
  expect(await sh(lab, 'n1', 'cibadmin --query')).not.toContain('asyncmon');
});
