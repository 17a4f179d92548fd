import { expect, test } from 'vitest';
import {
  CLONE,
  eventually,
  expectNoFailedAction,
  labForTest,
  memberOf,
  RESOURCE,
  sh,
  status,
} from '../cluster/steps';
import { baton, expectExit } from '../cluster/updating';
import { signal } from '../faults/tools';

test('an opt-in cluster with a banned node, unmanaged defaults and no regard for quorum', async () => {
  const lab = await labForTest();
  const run = (line: string) => sh(lab, 'n1', line);
  const serving = () =>
    eventually(async () => {
      const state = await status(lab);
      expect(state.converged, JSON.stringify(state.problems)).toBe(true);
      expect(state.members.map(({ node }) => node)).toEqual(['n1', 'n2']);
      expect(state.vip?.node).toBe(state.master);
      return state.master!;
    });
  const write = (name: string) =>
    lab.exec('n1', ['ovn-nbctl', '--timeout=5', `--db=tcp:${lab.vip}:6641`, 'ls-add', name], {
      reject: false,
    });

  // n3 can never run the databases, by a rule. n2 is only banned for now.
  await run(`pcs constraint location fencing prefers n1=0 n2=0 n3=0
    pcs property set symmetric-cluster=false no-quorum-policy=ignore
    pcs node attribute n3 duty=witness
    pcs constraint location regexp%^ovndb rule score=-INFINITY duty eq witness
    cibadmin --create --scope constraints --xml-text '<rsc_location id="cli-ban-n2" rsc-pattern="^ovndb" node="n2" score="-INFINITY"/>'
    baton setup --master-ip ${lab.vip} --cidr-netmask ${lab.prefixLength} --yes`);
  await eventually(async () =>
    expect(await run(`attrd_updater --query --node n1 --name baton-report-${RESOURCE}`)).toContain(
      'waiting for n2 to start',
    ),
  );
  expect((await status(lab)).master).toBeNull();
  await run('pcs constraint delete cli-ban-n2');
  await serving();
  expect((await write('first')).exitCode).toBe(0);
  const doctor = await lab.exec('n1', ['baton', 'doctor', '--no-nodes', '--json'], { reject: false });
  expect(JSON.parse(doctor.stdout).findings).toMatchObject([{ code: 'quorum-ignored' }]);

  // Pacemaker would let n1 serve alone. It steps down instead, and serves again once there is quorum.
  await lab.stopCluster('n2');
  await eventually(async () => expect((await status(lab)).vip?.node).toBe('n1'));
  expect((await write('second')).exitCode).toBe(0);
  await lab.stopCluster('n3');
  await eventually(async () => {
    const state = await status(lab);
    expect(state).toMatchObject({ quorum: false, master: null });
    expect(memberOf(state, 'n1').role).toBe('backup');
  });
  expect((await write('refused')).exitCode).not.toBe(0);
  await expectExit(baton(lab, 'n1', 'snapshot location add spare --path /srv/spare'), 3, 'has no quorum');
  await Promise.all(['n2', 'n3'].map((node) => lab.startCluster(node)));
  const master = await serving();
  expect(
    await run(`ovn-nbctl --db=tcp:${lab.vip}:6641 --bare --columns=name list Logical_Switch | sort | xargs`),
  ).toBe('first second');
  await expectNoFailedAction(lab);

  // The agent leaves alone what the defaults tell Pacemaker to leave alone.
  await run('pcs resource defaults update is-managed=false');
  await eventually(async () =>
    expect(JSON.stringify((await status(lab)).problems)).toContain(`does not manage ${CLONE}`),
  );
  await signal(lab, master, 'nb', 'KILL');
  await eventually(async () =>
    expect(await sh(lab, master, 'cat /var/log/pacemaker/pacemaker.log')).toMatch(/ died.* does not manage/),
  );
  expect(await run('cibadmin --query')).not.toContain('asyncmon');
});
