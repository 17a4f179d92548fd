import { expect, test } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { plantFlows } from '../bench/flows';
import {
  addSwitch,
  expectBackend,
  findVipNode,
  ledgerAt,
  migrate,
  readRecordOf,
  startPacemaker,
} from '../cluster/migrating';
import { blocksOf, runBlocks } from '../cluster/runbook';
import {
  converged,
  deploy,
  eventually,
  expectNothingLost,
  formatPause,
  labForTest,
  sh,
  status,
} from '../cluster/steps';

/** Runs a migration, and runs `then` with its pid as soon as it has printed `cue`. Gives the rest of its output. */
async function cutShort(lab: Lab, node: string, to: string, cue: string, then = 'kill -KILL $pid') {
  const command = `sh -c 'echo $$ >/run/migrate.pid; exec baton migrate --to ${to} --yes --timeout 60s' 2>&1`;
  const watch = `while read -r line; do case $line in "${cue}"*) pid=$(cat /run/migrate.pid); ${then}; exec cat ;; esac; echo "$line" >&2; done; exit 1`;
  return sh(lab, node, `${command} | { ${watch}; }`);
}

const attempt = (lab: Lab, node: string, line: string) =>
  lab.exec(node, ['sh', '-c', line], { reject: false });

test('killed at each step of a round trip, it resumes or goes back from another node, and loses nothing', async () => {
  const lab = await labForTest();
  await deploy(lab);
  const ledger = await ledgerAt(lab, lab.vip);
  const expectServedBy = async (backend: string) => {
    expect(await readRecordOf(lab)).toMatchObject({ to: backend, stage: 'finished' });
    await expectBackend(lab, backend);
    await ledger.progress(5, 20_000);
  };

  await cutShort(lab, 'n1', 'raft', 'Stopping');
  expect((await status(lab)).problems[0]).toMatchObject({ code: 'migration-unfinished' });
  await migrate(lab, 'n2', 'pacemaker');
  await expectServedBy('pacemaker');

  await cutShort(lab, 'n1', 'raft', 'Copying');
  await cutShort(lab, 'n2', 'raft', 'Starting');
  expect(await readRecordOf(lab)).toMatchObject({ stage: 'switched' });
  expect(await attempt(lab, 'n3', `baton setup --master-ip ${lab.vip} --yes`)).toMatchObject({ exitCode: 3 });
  await migrate(lab, 'n3', 'raft');
  await expectServedBy('raft');

  await cutShort(lab, 'n1', 'pacemaker', 'Copying');
  await migrate(lab, 'n2', 'raft');
  await expectServedBy('raft');

  const interrupted = await cutShort(lab, 'n2', 'pacemaker', 'Stopping', 'kill -TERM $pid');
  expect(interrupted).toContain('Nothing was migrated, and RAFT runs the databases again');
  await expectServedBy('raft');

  // A run that only slept finds that another has finished its work, and undone it.
  const woken = cutShort(lab, 'n3', 'pacemaker', 'Starting', 'kill -STOP $pid; : >/run/asleep');
  await eventually(() => sh(lab, 'n3', 'test -e /run/asleep'), 30_000);
  await migrate(lab, 'n1', 'raft');
  await sh(lab, 'n3', 'kill -CONT $(cat /run/migrate.pid)');
  expect(await woken).toContain('another baton migrate has taken over');
  await expectServedBy('raft');
  await addSwitch(lab);
  await expectNothingLost(ledger);
});

test('a node that fails after the switch holds up no other, and the VIP outlives its own node', async () => {
  const lab = await labForTest();
  await deploy(lab);
  const ledger = await ledgerAt(lab, lab.vip);

  await sh(
    lab,
    'n3',
    'nft add table ip wall; nft add chain ip wall in { type filter hook input priority 0\\; }; nft add rule ip wall in tcp dport 6642 drop',
  );
  expect((await attempt(lab, 'n1', 'baton migrate --to raft --yes')).stderr).toContain('[port-blocked]');
  await sh(lab, 'n3', 'nft delete table ip wall');

  for (const to of ['raft', 'pacemaker']) {
    // Something is in the way of the units' new settings.
    await sh(lab, 'n3', 'mkdir /etc/default/ovn-central.baton');
    const halted = await attempt(lab, 'n2', `baton migrate --to ${to} --yes --timeout 60s`);
    expect(halted.stderr).toMatch(/the databases are served, but not by all \(n3: /);
    await ledger.progress(5, 20_000);
    await sh(lab, 'n3', 'rmdir /etc/default/ovn-central.baton');
    await migrate(lab, 'n3', to);
    await expectBackend(lab, to);
    if (to === 'pacemaker') break;

    const holder = await findVipNode(lab);
    await lab.powerOff(holder);
    await ledger.progress(10, 40_000);
    await eventually(() => addSwitch(lab), 20_000);
    await eventually(async () => expect(await sh(lab, 'n1', 'crm_mon -1')).toMatch(/Online: \[ n1 n2 n3 \]/));
    await expectBackend(lab, 'raft');
  }
  await expectNothingLost(ledger);
});

test('a cluster that has always been RAFT, with TLS, goes to Pacemaker and back', async () => {
  const lab = await labForTest({ raft: true, tls: true });
  expect((await attempt(lab, 'n1', 'baton migrate --to pacemaker --yes')).stderr).toContain('[no-pacemaker]');
  await startPacemaker(lab);
  const ledger = await ledgerAt(lab, lab.clientAddresses);
  await runBlocks(lab, blocksOf('migrate.md', 'A cluster that has always been RAFT'));
  await expectBackend(lab, 'pacemaker');
  const vip = `ssl:${lab.vip}:6641`;
  await addSwitch(lab, vip, ...lab.keyOptions);

  const throughVip = await ledgerAt(lab, lab.vip);
  expect((await migrate(lab, 'n2', 'raft')).connections.nb).toBe(lab.remote('nb'));
  await expectBackend(lab, 'raft');
  await addSwitch(lab, vip, ...lab.keyOptions);
  expect(await sh(lab, 'n1', 'ovs-appctl -t /run/ovn/ovnsb_db.ctl cluster/status OVN_Southbound')).toContain(
    'Address: ssl:',
  );
  expect((await attempt(lab, 'hub', 'ovsdb-client -t 2 list-dbs tcp:192.0.2.1:6641')).failed).toBe(true);
  await throughVip.progress();
  await throughVip.stop();
  await expectNothingLost(ledger);
  expect(await throughVip.finish()).toMatchObject({ lost: 0 });
});

test.for([0, 200_000])('the pause of each direction with %i flows', async (flows) => {
  const lab = await labForTest();
  if (flows > 0) plantFlows(lab, ['n1'], flows);
  // northd would delete the flows.
  await sh(lab, 'n1', `baton setup --master-ip ${lab.vip} --cidr-netmask 24 --param manage_northd=no --yes`);
  await converged(lab, 120_000);
  const select =
    '["OVN_Southbound", {"op": "select", "table": "Logical_Flow", "where": [], "columns": ["_uuid"]}]';
  const listFlows = `ovsdb-client --no-leader-only query unix:/run/ovn/ovnsb_db.sock '${select}' | grep -oE '[0-9a-f-]{36}'`;
  const identifyFlows = () =>
    sh(lab, 'n2', `${listFlows} | sort >/tmp/flows; wc -l </tmp/flows; sha256sum /tmp/flows`);
  const before = await identifyFlows();
  expect(Number.parseInt(before)).toBe(flows);
  for (const to of ['raft', 'pacemaker']) {
    const ledger = await ledgerAt(lab, lab.vip);
    await migrate(lab, 'n1', to);
    await ledger.progress();
    await ledger.stop();
    console.log(`To ${to} with ${flows} flows: ${formatPause(ledger)}`);
    expect(await identifyFlows()).toBe(before);
  }
});
