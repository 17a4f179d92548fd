import { readFileSync, truncateSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import {
  converged,
  eventually,
  expectNothingLost,
  labForTest,
  ledgerForTest,
  backupsOf,
  sh,
  status,
} from '../cluster/steps';
import { readFloor } from '../long/recovering';
import { faultsNamed } from './catalogue';
import { DATA_FAULTS } from './data-faults';
import { testEachFault } from './each-fault';
import { setStage } from './harness';
import { LAG_FAULTS } from './lag-faults';
import { LOSS_FAULTS, rot } from './loss-faults';
import { awaitLostWrites } from './lost-writes';
import { leaveRunning, MAINTENANCE_FAULTS } from './maintenance-faults';
import { OPERATOR_FAULTS } from './operator-faults';
import { POWER_FAULTS } from './power-faults';
import { PROCESS_FAULTS } from './process-faults';
import { RECORD_FAULTS } from './record-faults';
import { becomes, fileOf, powerBack, standby, until } from './tools';

describe('power and network', () => testEachFault(POWER_FAULTS));
describe('processes', () => testEachFault(PROCESS_FAULTS));
describe('files and data', () => testEachFault(DATA_FAULTS));
describe('operators', () => testEachFault(OPERATOR_FAULTS));
describe('silent losses', () => testEachFault(LOSS_FAULTS));
describe('maintenance', () => testEachFault(MAINTENANCE_FAULTS));
describe('lag', () => testEachFault(LAG_FAULTS));
describe('records', () => testEachFault(RECORD_FAULTS));

const POWER_CUTS = faultsNamed(
  'a power cut of the master',
  'a power cut of a backup',
  'a power cut of all nodes',
);
describe('two nodes', () =>
  testEachFault([...POWER_CUTS, ...faultsNamed("a kill of the master's sb", 'a move to a stale member')], 2));
describe('five nodes', () =>
  testEachFault([...POWER_CUTS, ...faultsNamed('a partition that isolates the master')], 5));

test('a full disk, on a backup and then on the master', async () => {
  const lab = await labForTest();
  for (const node of lab.nodes) await sh(lab, node, 'mount -t tmpfs -o size=16m small /var/lib/ovn');
  await setStage(lab, 1);
  const before = await converged(lab);
  const ledger = await ledgerForTest(lab);

  for (const node of [backupsOf(before)[0], before.master]) {
    await sh(lab, node, 'head -c 17M /dev/zero >/var/lib/ovn/filler || true');
    await becomes(lab, node, { role: 'backup', sync: 'detached', unfit: { code: 'disk-full' } });
    await ledger.progress();
    await sh(lab, node, 'rm /var/lib/ovn/filler');
    await converged(lab);
  }
  await expectNothingLost(ledger);
  expect((await status(lab)).master).not.toBe(before.master);
});

test('with no whole copy the cluster waits for a salvage, and keeps the damaged files', async () => {
  const lab = await labForTest();
  await setStage(lab, 1);
  const { master, ...state } = await converged(lab);
  const backups = backupsOf({ ...state, master });
  await sh(lab, master, 'ovn-nbctl ls-add before');
  for (const node of backups) await standby(lab, node, true);
  await eventually(async () => expect((await readFloor(lab, master)).holders).toEqual([master]));
  await sh(lab, master, 'ovn-nbctl ls-add rotten; ovn-nbctl ls-add after');
  await lab.powerOff(master);
  rot(lab, master);
  await powerBack(lab, master);
  for (const node of backups) await standby(lab, node, false);

  await becomes(lab, master, { role: 'backup', unfit: { code: 'damaged' } });
  await until(lab, ({ problems }) =>
    expect(problems[0]).toMatchObject({ code: 'no-master', mend: expect.stringContaining('baton salvage') }),
  );
  await sh(lab, master, 'baton salvage --accept-data-loss --yes');
  expect(await converged(lab)).toMatchObject({ master });
  expect(await sh(lab, master, 'ovn-nbctl --bare --columns=name list Logical_Switch')).toBe('before');
  await sh(lab, master, `grep -q '"after"' /var/lib/ovn/baton/set-aside/*nb_db.db`);
});

test("a backup that was left running in maintenance keeps the writes that a power cut took off its source's disk", async () => {
  const lab = await labForTest();
  await setStage(lab, 1);
  const before = await converged(lab);
  const { master } = before;
  const [left, other] = backupsOf(before);
  const namesOn = (node) => sh(lab, node, 'ovn-nbctl --bare --columns=name list Logical_Switch');
  await standby(lab, other, true);
  await leaveRunning(lab, left);
  await eventually(async () => expect((await readFloor(lab, master)).holders).toEqual([master]));
  await sh(lab, master, 'ovn-nbctl --wait=sb ls-add torn');
  await eventually(async () => expect(await namesOn(left)).toBe('torn'));

  await lab.powerOff(master);
  for (const key of ['nb', 'sb']) {
    const file = lab.diskPath(master, fileOf(key));
    const bytes = readFileSync(file);
    truncateSync(file, bytes.lastIndexOf('OVSDB JSON', bytes.indexOf('"torn"')));
  }
  await powerBack(lab, master, other);
  await eventually(async () => expect(await namesOn(left)).toBe(''), 150_000);
  await sh(lab, left, 'ovn-appctl -t /run/ovn/ovnnb_db.ctl ovsdb-server/compact');

  await lab.startCluster(left);
  await sh(lab, master, `pcs node unmaintenance ${left}`);
  await standby(lab, other, false);
  await converged(lab);
  const reported = await awaitLostWrites(lab);
  expect(reported).toMatchObject([
    { node: left, databases: { nb: { holds: 'lost' }, sb: { holds: 'lost' } } },
  ]);
  expect(await sh(lab, master, `baton snapshot diff ${reported[0]!.set} || :`)).toContain('name="torn"');
});

test('a stale master that an old CIB has let in goes on in a later term, and what it passed over is reported', async () => {
  const lab = await labForTest();
  await setStage(lab, 1);
  const before = await converged(lab);
  const [{ master }, backups] = [before, backupsOf(before)];
  const [witness] = backups;
  const awaitMaster = () =>
    eventually(async () => {
      const { master: found } = await status(lab);
      expect(found).not.toBeNull();
      return found;
    });
  await sh(lab, witness, 'cibadmin --query --scope resources >/tmp/old.xml');
  await sh(lab, witness, `pcs node standby ${backups.join(' ')} --wait=60`);
  for (let round = 0; round < 2; round++)
    await sh(lab, master, `pcs node standby ${master} --wait=60; pcs node unstandby ${master} --wait=60`);
  await awaitMaster();
  await sh(lab, master, 'ovn-nbctl ls-add passed; sync');
  const { term } = await readFloor(lab, master);
  await lab.powerOff(master);
  await becomes(lab, master, { role: 'offline' });

  await sh(lab, witness, 'cibadmin --replace --scope resources --xml-file /tmp/old.xml');
  await sh(lab, witness, `pcs node unstandby ${backups.join(' ')} --wait=60`);
  const stale = await awaitMaster();
  await sh(lab, stale, 'ovn-nbctl ls-add since');
  await powerBack(lab, master);
  await eventually(async () =>
    expect((await readFloor(lab, stale)).positions.nb?.term).toBeGreaterThan(term),
  );
  expect(await converged(lab)).toMatchObject({ master: stale });
  expect(await sh(lab, master, 'ovn-nbctl --bare --columns=name list Logical_Switch')).toBe('since');
  const [lost] = await awaitLostWrites(lab);
  expect(await sh(lab, stale, `baton snapshot diff ${lost?.set} || :`)).toContain('name="passed"');
});
