import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { setUpStock } from '../../orchestrator/demo/stock';
import { HUB, OPERATOR } from '../../orchestrator/lab/layout';
import { OVN_LEDGER } from '../../orchestrator/lab/ledger/databases';
import { startLedger } from '../../orchestrator/lab/ledger/ledger';
import { formatReport } from '../../orchestrator/lab/ledger/report';
import { expectChanged, offerRelease, openSite, readConfiguration, UPDATE_TASKS } from '../cluster/ansible';
import { cut, mend } from '../cluster/cutting';
import {
  CLONE,
  converged,
  eventually,
  expectNoFailedAction,
  expectNothingLost,
  expectRelease,
  labForTest,
  ledgerForTest,
  memberOf,
  RESOURCE,
  sh,
  status,
  formatPause,
} from '../cluster/steps';
import { baton, expectExit, nbctl, sbctl, signalAt } from '../cluster/updating';
import { powerBack } from '../faults/tools';
import { defaultKeyFiles, makeAuthority, placeKeys } from '../pki';
import { adopt, countVipStops, readOwnConfiguration, readPids, stockLab, stockServing } from './adopting';
import { DEBIAN_11, DEBIAN_13, hasDebian11, hasDebian13 } from './systems';

const LAUNCHER = '/usr/lib/ocf/resource.d/baton/ovndb-servers';

test('by hand: the checks refuse, the master is not restarted, and an update then loses nothing', async () => {
  const { lab, next, master, backups } = await stockLab();
  const [first, second] = backups;
  const ledger = await ledgerForTest(lab);
  const [pids, configuration] = [await readPids(lab, master), await readConfiguration(lab)];
  const refused = (...texts) => expectExit(baton(lab, first, 'adopt --yes'), 3, ...texts);

  await sh(lab, second, `mv ${LAUNCHER} /var/tmp/launcher`);
  await refused(`${second}: ${LAUNCHER} is missing`, '[no-agent]');
  await sh(lab, second, `mv /var/tmp/launcher ${LAUNCHER}`);
  await cut(lab, second);
  await refused(
    `${second}: cannot reach ${master} on ${lab.address(master)} port 6644`,
    '[peer-port-closed]',
  );
  await mend(lab, second);
  await sbctl(lab, 'set Connection . inactivity_probe=60000');
  const planned = await adopt(lab, first, '--dry-run');
  expect(planned).toMatchObject({ changed: true, master, snapshot: null });
  expect(await readConfiguration(lab)).toBe(configuration);

  const began = Date.now();
  const result = await adopt(lab, first);
  const took = Date.now() - began;
  expect(result).toMatchObject({ agent: 'baton', converged: true, master, steps: planned.steps });
  await converged(lab);
  expect(await readPids(lab, master)).toBe(pids);
  expect(await countVipStops(lab)).toBe(0);
  expect(await sh(lab, master, 'ps -eo args')).not.toContain('monitoring pid');
  expect(
    await sh(lab, master, 'ovn-appctl -t /run/ovn/ovnsb_db.ctl ovsdb-server/list-remotes'),
  ).not.toContain('ptcp:');
  expect(await sbctl(lab, '--bare --columns=external_ids,inactivity_probe list Connection')).toMatch(
    /baton-managed=true\n60000/,
  );
  await expectExit(baton(lab, master, 'snapshot list'), 0, result.snapshot!);
  const report = await expectNothingLost(ledger);
  console.log(`adoption took ${took} ms, ${formatPause(report)}`);
  expect(await adopt(lab, master)).toMatchObject({ changed: false, converged: true });

  const during = await ledgerForTest(lab);
  await expectExit(baton(lab, first, 'update --yes --run', lab.stageRelease('next', next)), 0);
  await expectRelease(lab, next);
  await expectNothingLost(during);
  await expectNoFailedAction(lab);
});

test('killed at every step, it is finished or undone by the next run, and the master goes on serving', async () => {
  const { lab, master, backups } = await stockLab();
  const driver = backups[0];
  await sh(
    lab,
    driver,
    `pcs resource create guest ocf:pacemaker:Dummy --disabled; pcs constraint order promote ${CLONE} then guest; pcs resource enable guest`,
  );
  const ledger = await ledgerForTest(lab);
  const [pids, configuration] = [await readPids(lab, master), await readOwnConfiguration(lab)];
  const killAt = (cue, ...more) =>
    signalAt(lab, driver, ['adopt', '--yes', '--no-snapshot', ...more], 'KILL', cue);

  // A step that fails, after the backups have been stopped.
  await sh(lab, master, `mkdir -p /run/baton/${RESOURCE}/sb-helper.db`);
  await expectExit(
    baton(lab, driver, 'adopt --yes --no-snapshot'),
    1,
    'EISDIR',
    'The agent is ocf:ovn:ovndb-servers as before',
  );
  expect(await stockServing(lab)).toMatchObject({ master });
  expect(await readOwnConfiguration(lab)).toEqual(configuration);

  for (const cue of ['In maintenance', 'Stopped on', 'is ready for', 'The agent is']) {
    await killAt(cue);
    await ledger.progress();
  }
  expect(await adopt(lab, master, '--revert')).toMatchObject({ agent: 'stock', converged: true, master });
  expect(await readOwnConfiguration(lab)).toEqual(configuration);
  expect(await nbctl(lab, 'get NB_Global . external_ids')).not.toContain('baton');
  expect(await sh(lab, master, 'ovsdb-client list-dbs unix:/run/ovn/ovnsb_db.sock')).not.toContain('Baton');

  await killAt('is ready for');
  expect(await adopt(lab, backups[1])).toMatchObject({ agent: 'baton', converged: true, master });
  await converged(lab);
  await killAt('is ready for', '--revert');
  expect(await adopt(lab, driver)).toMatchObject({ agent: 'baton', converged: true, master });
  expect(await readPids(lab, master)).toBe(pids);
  expect(await countVipStops(lab)).toBe(0);
  for (const node of lab.nodes)
    expect(await sh(lab, node, 'cat /var/log/pacemaker/pacemaker.log')).not.toContain(
      'stop operation for guest',
    );
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);

  // A crash that --monitor would have restarted it from, writable.
  const position = () => nbctl(lab, 'get NB_Global . external_ids:baton-position');
  const termOf = (text) => Number(/term\W+(\d+)/.exec(text)![1]);
  const term = termOf(await position());
  const [northbound] = pids.split('\n');
  await nbctl(lab, 'ls-add before-the-crash');
  await sh(lab, master, `kill -SEGV ${northbound}`);
  await eventually(async () => expect(termOf(await position())).toBeGreaterThan(term));
  expect(await nbctl(lab, 'ls-list')).toContain('before-the-crash');
  const left = await sh(lab, master, 'ps -eo pid=');
  expect(left.split(/\s+/).filter((pid) => pids.split('\n').includes(pid))).toEqual([]);
});

test('Stopped/Master/Stopped is rescued', async () => {
  const { lab, next, master, backups } = await stockLab();
  const ledger = await ledgerForTest(lab);
  const install = lab.stageRelease('next', next);
  await sh(lab, master, `pcs node standby ${backups.join(' ')}`);
  await stockServing(lab, 0);
  for (const node of backups) await sh(lab, node, install);
  await sh(lab, master, `pcs node unstandby ${backups.join(' ')}`);
  await eventually(async () => {
    const counts = await sh(lab, master, 'cibadmin --query --scope status');
    expect(counts.match(/name="fail-count-ovndb_servers#start_0" value="INFINITY"/g)).toHaveLength(2);
    const state = await status(lab);
    expect(backups.map((node) => memberOf(state, node).role)).toEqual(['stopped', 'stopped']);
  }, 90_000);
  const pids = await readPids(lab, master);

  expect(await adopt(lab, master)).toMatchObject({ converged: true, master });
  expect(await readPids(lab, master)).toBe(pids);
  await expectExit(baton(lab, master, 'adopt --revert --yes'), 3, '[schema-skew]');
  await sh(lab, master, install);
  await eventually(async () =>
    expect(memberOf(await status(lab), master).databases.sb!.installed?.version).toBe(next.sb.schema.version),
  );
  await expectExit(baton(lab, master, 'schema upgrade --yes'), 0);
  await expectRelease(lab, next);
  await expectNothingLost(ledger);
});

test('after a revert the stock agent hands over, and a stopped cluster starts on its last master’s files', async () => {
  const { lab, master, backups } = await stockLab();
  const [source, stale] = [backups[1], backups[0]];
  const ledger = await ledgerForTest(lab);
  await adopt(lab, master, '--no-snapshot');
  await expectExit(baton(lab, master, `switchover --to ${source} --yes`), 0);
  const pids = await readPids(lab, source);
  expect(await adopt(lab, stale, '--revert')).toMatchObject({
    agent: 'stock',
    converged: true,
    master: source,
  });
  expect(await readPids(lab, source)).toBe(pids);
  await expectNothingLost(ledger);

  await sh(lab, source, `pcs node standby ${stale} ${source}`);
  expect(await stockServing(lab, 0)).toMatchObject({ master });
  await nbctl(lab, 'ls-add only-on-the-last-master');
  await sh(lab, source, `pcs resource disable ${CLONE} --wait=60; pcs node unstandby ${stale} ${source}`);
  await sh(lab, source, 'rm /var/lib/ovn/ovn?b_db.db');
  expect(await adopt(lab, source, '', 4)).toMatchObject({ agent: 'baton', master: null });

  // The copy that is stale, and the empty one, wait for it.
  await sh(lab, source, `pcs resource ban ${CLONE} ${master}; pcs resource enable ${CLONE}`);
  await eventually(async () => {
    const state = await status(lab);
    for (const node of [source, stale])
      expect(JSON.stringify(memberOf(state, node))).toContain('the last master');
    expect(state.master).toBeNull();
  });
  await sh(lab, source, `pcs resource clear ${CLONE}`);
  expect(await converged(lab)).toMatchObject({ master });
  expect(await nbctl(lab, 'ls-list')).toContain('only-on-the-last-master');
});

test('with ssl, from outside the cluster', async () => {
  const lab = await labForTest();
  const folder = mkdtempSync(join(tmpdir(), 'baton-pki-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const authority = makeAuthority(folder);
  for (const machine of [HUB, ...lab.nodes])
    for (const key of ['nb', 'sb'] as const)
      placeKeys(lab, machine, authority.issue(machine), defaultKeyFiles(key));
  await setUpStock(lab, 'nb_master_protocol=ssl', 'sb_master_protocol=ssl');
  const { master, backups } = await stockServing(lab);
  const databases = (['nb', 'sb'] as const).map((key) => ({ ...OVN_LEDGER[key], tls: defaultKeyFiles(key) }));
  const ledger = await startLedger(lab, { databases });
  onTestFinished(() => ledger.stop());
  const pids = await readPids(lab, master);

  const words = `--via ${OPERATOR}@${backups[0]} --sudo --param nb_peer_port=7643`;
  expect(await adopt(lab, HUB, words)).toMatchObject({ converged: true, master });
  expect(await readPids(lab, master)).toBe(pids);
  expect(await sh(lab, backups[0], 'ovn-appctl -t /run/ovn/ovnnb_db.ctl ovsdb-server/sync-status')).toMatch(
    /ssl:.*:7643/,
  );
  await expectExit(baton(lab, master, 'switchover --yes'), 0);
  await converged(lab);
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
  expect(await sh(lab, master, `crm_resource --resource ${RESOURCE} --get-parameter nb_peer_port`)).toBe(
    '7643',
  );
});

test('by playbook: adopted, updated, and nothing lost', async () => {
  const { lab, next, master } = await stockLab();
  const site = await openSite(lab);
  const ledger = await ledgerForTest(lab);
  const [pids, configuration] = [await readPids(lab, master), await readConfiguration(lab)];
  const fromControlNode = { baton_via: `${OPERATOR}@n2`, baton_sudo: true };

  await expectChanged(site.play('baton.ha.adopt --check', fromControlNode), ['n1']);
  expect(await readConfiguration(lab)).toBe(configuration);
  await expectChanged(site.play('baton.ha.adopt'), ['n1']);
  expect(await status(lab)).toMatchObject({ converged: true, master });
  expect(await readPids(lab, master)).toBe(pids);
  await expectChanged(site.play('baton.ha.adopt'), []);

  site.write('tasks.yml', UPDATE_TASKS);
  await offerRelease(lab, 'next', next);
  await expectChanged(
    site.play('baton.ha.rolling_update', { baton_update_tasks: 'tasks.yml', baton_update_id: 'next' }),
    lab.nodes,
  );
  await expectRelease(lab, next);
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
});

test('the master’s node is lost half-way: the stale copies wait, and it comes back with every write', async () => {
  const { lab, master, backups } = await stockLab();
  const driver = backups[0];
  await sh(lab, driver, 'pcs property set stonith-action=off');
  const ledger = await ledgerForTest(lab);
  await signalAt(lab, driver, ['adopt', '--yes', '--no-snapshot'], 'KILL', 'Stopped on');
  await ledger.progress();
  await lab.powerOff(master);
  await eventually(async () =>
    expect(await sh(lab, driver, 'crm_mon -1')).toContain(`OFFLINE: [ ${master} ]`),
  );

  await expectExit(baton(lab, driver, 'adopt --revert --yes'), 3, '[no-master]');
  await expectExit(baton(lab, driver, 'adopt --yes'), 4, `waiting for ${master}`);
  await powerBack(lab, master);
  expect(await converged(lab)).toMatchObject({ master });
  await expectNothingLost(ledger);
});

const SYSTEMS = [
  ['Debian 13', DEBIAN_13, hasDebian13, []],
  ['Debian 11, listening on every address', DEBIAN_11, hasDebian11, ['listen_on_master_ip_only=no']],
] as const;

test.for(SYSTEMS)(
  'there and back and there again on %s',
  async ([, system, isThere, parameters], { skip }) => {
    skip(!isThere, 'needs scripts/debian-system.mjs');
    const lab = await labForTest({ system });
    // OVN 25.03's ovn-ctl misreads the sync-status of OVS 3.3 and later, so its agent never starts as shipped.
    for (const node of lab.nodes)
      await sh(lab, node, `sed -i '/sync-status/s/NR==1/$1=="state:"/' /usr/share/ovn/scripts/ovn-ctl`);
    await setUpStock(lab, ...parameters);
    const { master, backups } = await stockServing(lab);
    const ledger = await ledgerForTest(lab);
    const pids = await readPids(lab, master);
    for (const words of ['', '--revert --no-snapshot', '--no-snapshot']) {
      expect(await adopt(lab, backups[0], words)).toMatchObject({ converged: true, master });
      await ledger.progress();
    }
    expect(await readPids(lab, master)).toBe(pids);
    expect(await countVipStops(lab)).toBe(0);
    await expectExit(baton(lab, master, 'switchover --yes'), 0);
    await converged(lab);
    await expectNothingLost(ledger);
    await expectNoFailedAction(lab);
  },
);

/** 60,000 rows of a kilobyte that northd makes nothing of. */
const FILL = `
const rows = Array.from({ length: 60000 }, (_, at) => ({ op: 'insert', table: 'Load_Balancer_Group', row: {
  name: at + require('crypto').randomBytes(480).toString('hex') } }));
const socket = require('net').connect('/run/ovn/ovnnb_db.sock');
socket.write(JSON.stringify({ id: 0, method: 'transact', params: ['OVN_Northbound', ...rows] }));
socket.once('data', () => socket.destroy());`;

test('with 60 MB in the Northbound', async () => {
  const { lab, master, backups } = await stockLab();
  await lab.exec(master, ['node', '-e', FILL]);
  const megabytes = async (node) => Number(await sh(lab, node, 'stat -c %s /var/lib/ovn/ovnnb_db.db')) / 1e6;
  for (const node of lab.nodes)
    await eventually(async () => expect(await megabytes(node)).toBeGreaterThan(60));
  const ledger = await ledgerForTest(lab);
  const [pids, began] = [await readPids(lab, master), Date.now()];
  expect(await adopt(lab, master)).toMatchObject({ converged: true, master });
  const took = Date.now() - began;
  expect(await readPids(lab, master)).toBe(pids);
  await ledger.progress();
  await ledger.stop();

  // The audit reads every row of every member at once, so the filling is counted and then taken out.
  const onFilling = (operation) =>
    `ovsdb-client transact unix:/run/ovn/ovnnb_db.sock '["OVN_Northbound",{"table":"Load_Balancer_Group","where":[],${operation}}]'`;
  const count = `${onFilling('"op":"select","columns":["_uuid"]')} | grep -o _uuid | wc -l`;
  for (const node of backups) expect(await sh(lab, node, count)).toBe('60000');
  await sh(lab, master, onFilling('"op":"delete"'));
  for (const node of backups) await eventually(async () => expect(await sh(lab, node, count)).toBe('0'));
  const report = await ledger.finish();
  expect(report, formatReport(report)).toMatchObject({ lost: 0, members: { equal: true } });
  console.log(`adoption took ${took} ms, ${formatPause(report)}`);
  await expectNoFailedAction(lab);
});
