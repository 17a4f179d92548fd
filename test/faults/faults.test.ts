import { describe, expect, test } from 'vitest';
import {
  converged,
  expectNothingLost,
  labForTest,
  ledgerForTest,
  backupsOf,
  sh,
  status,
} from '../cluster/steps';
import { faultsNamed } from './catalogue';
import { DATA_FAULTS } from './data-faults';
import { testEachFault } from './each-fault';
import { setStage } from './harness';
import { OPERATOR_FAULTS } from './operator-faults';
import { POWER_FAULTS } from './power-faults';
import { PROCESS_FAULTS } from './process-faults';
import { becomes } from './tools';

describe('power and network', () => testEachFault(POWER_FAULTS));
describe('processes', () => testEachFault(PROCESS_FAULTS));
describe('files and data', () => testEachFault(DATA_FAULTS));
describe('operators', () => testEachFault(OPERATOR_FAULTS));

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
