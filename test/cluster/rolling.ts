import { expect } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import {
  backupsOf,
  converged,
  expectNoFailedAction,
  expectNothingLost,
  expectRelease,
  ledgerForTest,
  servingWithout,
  sh,
} from './steps';

/** How an operator who never calls `baton update` takes a node out and brings it back. */
const WAYS = {
  standby: {
    out: (lab: Lab, node) => lab.exec(node, ['pcs', 'node', 'standby', node]),
    back: (lab: Lab, node) => lab.exec(node, ['pcs', 'node', 'unstandby', node]),
  },
  'stopping Pacemaker': {
    out: (lab: Lab, node) => lab.stopCluster(node),
    back: (lab: Lab, node) => lab.startCluster(node),
  },
};

export const ORDERS = ['ABC', 'ACB', 'BAC', 'CAB', 'BCA', 'CBA'];

async function finish(lab: Lab, ledger, release) {
  await expectRelease(lab, release);
  const report = await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
  return report;
}

/** Updates a converged cluster under the ledger. In `order`, A is the master and B and C are its backups. */
export async function rollByHand(lab: Lab, release, way, order: string) {
  const install = lab.stageRelease('next', release);
  const before = await converged(lab);
  const nodes = [before.master, ...backupsOf(before)];
  const ledger = await ledgerForTest(lab);
  for (const letter of order) {
    const node = nodes['ABC'.indexOf(letter)];
    await WAYS[way].out(lab, node);
    await servingWithout(lab, node);
    await ledger.progress();
    await sh(lab, node, install);
    await WAYS[way].back(lab, node);
    await converged(lab);
    await ledger.progress();
  }
  return finish(lab, ledger, release);
}

export async function rollWithBaton(lab: Lab, release) {
  const before = await converged(lab);
  const ledger = await ledgerForTest(lab);
  await lab.exec('n1', ['baton', 'update', '--run', lab.stageRelease('next', release), '--yes']);
  const after = await converged(lab);
  const termOf = ({ members }) => Number(members[0].databases.nb.position.term);
  expect(termOf(after), 'promotions').toBe(termOf(before) + 1);
  return finish(lab, ledger, release);
}
