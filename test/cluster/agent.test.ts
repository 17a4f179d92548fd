import { expect, test } from 'vitest';
import { converged, deploy, eventually, labForTest, memberOf, sh, status } from './steps';

const AGENT = '/usr/lib/ocf/resource.d/baton/ovndb-servers';
const DAEMONS = "pgrep -c 'ovsdb-server|ovn-northd' || true";

/** Runs the agent by hand on n1, for a resource that the cluster does not have. */
const byHand =
  (lab) =>
  (action, variables = {}) =>
    lab.exec('n1', [AGENT, action], {
      reject: false,
      env: {
        OCF_RESOURCE_INSTANCE: 'trial',
        OCF_RESKEY_master_ip: lab.vip,
        OCF_RESKEY_manage_northd: 'yes',
        ...variables,
      },
    });

test('the agent passes ocf-tester, with Pacemaker running and without', async () => {
  const lab = await labForTest({ nodes: 1 });
  const tester = `ocf-tester -n trial -o master_ip=${lab.vip} -o manage_northd=yes ${AGENT}`;
  expect(await sh(lab, 'n1', tester)).toContain('passed all tests');
  await lab.stopCluster('n1');
  expect(await sh(lab, 'n1', tester)).toContain('passed all tests');
  expect(await sh(lab, 'n1', DAEMONS)).toBe('0');
});

test('stop, probes and meta-data survive whatever is broken on the node', async () => {
  const lab = await labForTest({ nodes: 1 });
  const agent = byHand(lab);
  const exitOf = async (...call: [string, object?]) => (await agent(...call)).exitCode;
  const serve = async () => {
    expect([await exitOf('start'), await exitOf('promote'), await exitOf('monitor')]).toEqual([0, 0, 8]);
  };
  const expectStop = async (variables = {}) => {
    expect(await exitOf('stop', variables)).toBe(0);
    await eventually(async () => expect(await sh(lab, 'n1', DAEMONS)).toBe('0'), 2000);
    expect([await exitOf('monitor', variables), await exitOf('meta-data', variables)]).toEqual([7, 0]);
  };

  await serve();
  const broken = { OCF_RESKEY_master_ip: 'nonsense' };
  expect(await agent('monitor', broken)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('master_ip'),
  });
  await expectStop(broken);

  // Pidfiles that name a stranger, and a frozen server.
  await serve();
  const stranger = await sh(lab, 'n1', 'sleep 600 >/dev/null 2>&1 & echo $!');
  await sh(
    lab,
    'n1',
    `cd /var/run/ovn; kill -STOP "$(cat ovnsb_db.pid)"; for f in *.pid; do echo ${stranger} >$f; done`,
  );
  expect(await agent('monitor', { OCF_RESKEY_CRM_meta_timeout: '3000' })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/ocf-exit-reason:.*(in time|has not ended)/),
  });
  await expectStop();
  await sh(lab, 'n1', `kill ${stranger}`);

  await serve();
  await sh(lab, 'n1', 'mkdir /var/away; mv /usr/sbin/ovsdb-server /usr/share/ovn/ovn-sb.ovsschema /var/away');
  expect(await exitOf('monitor')).toBe(8);
  await expectStop();
  expect(await agent('start')).toMatchObject({
    exitCode: 5,
    stderr: expect.stringContaining('not installed'),
  });
  await sh(lab, 'n1', 'mv /var/away/ovsdb-server /usr/sbin; mv /var/away/*.ovsschema /usr/share/ovn');

  await serve();
  await sh(lab, 'n1', 'while node=$(command -v node); do hash -r; mount --bind /dev/null "$node"; done');
  expect(await agent('monitor')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('Node.js is not installed'),
  });
  await expectStop();
  expect([await exitOf('start'), await exitOf('notify')]).toEqual([5, 0]);
});

test('a server that Baton did not start is named and left alone', async () => {
  const lab = await labForTest({ nodes: 1 });
  const agent = byHand(lab);
  await sh(lab, 'n1', '/usr/share/ovn/scripts/ovn-ctl start_ovsdb');
  for (const action of ['monitor', 'start']) {
    expect(await agent(action)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('Baton did not start'),
    });
  }
  expect((await agent('stop')).exitCode).toBe(0);
  await sh(lab, 'n1', 'ovn-nbctl --timeout=5 ls-add still-served');
});

test("a first start keeps the one node's data, and ignores what the package's own services left", async () => {
  const lab = await labForTest();
  const ctl = '/usr/share/ovn/scripts/ovn-ctl';
  for (const node of lab.nodes) {
    const write = node === 'n3' ? 'ls-add from-before' : 'sync';
    await sh(lab, node, `${ctl} start_northd; ovn-nbctl --timeout=20 --wait=sb ${write}; ${ctl} stop_northd`);
  }
  expect((await deploy(lab)).master).toBe('n3');
  expect(await sh(lab, 'n1', 'ovn-nbctl ls-list')).toContain('from-before');

  // By hand, a member's files would get a term that puts them ahead of the cluster's.
  await sh(lab, 'n1', 'pcs node standby n1');
  await eventually(async () => expect(memberOf(await status(lab), 'n1').role).toBe('stopped'));
  const agent = byHand(lab);
  expect((await agent('start')).exitCode).toBe(0);
  expect((await agent('promote')).stderr).toContain('these files belong to a cluster');
  expect((await agent('stop')).exitCode).toBe(0);
  await sh(lab, 'n1', 'pcs node unstandby n1');
  await converged(lab);
});
