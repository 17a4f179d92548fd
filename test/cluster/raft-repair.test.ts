import { expect, test } from 'vitest';
import { converged, eventually, expectNothingLost, labForTest, ledgerForTest, sh } from './steps';
import { baton, expectExit } from './updating';

test("under OVN's own units, a wiped founder is reseeded with nothing lost, and a snapshot is restored", async () => {
  const lab = await labForTest({ raft: true });
  const nbctl = (line: string) => sh(lab, 'hub', `ovn-nbctl --db=${lab.remote('nb')} --timeout=30 ${line}`);
  const uuid = await nbctl('--wait=sb create Logical_Switch name=before');
  await expectExit(baton(lab, 'n2', 'snapshot create early'), 0);

  const ledger = await ledgerForTest(lab);
  await lab.stopCluster('n1');
  await sh(lab, 'n1', 'rm /var/lib/ovn/*.db');
  await lab.startCluster('n1');
  await eventually(() => expectExit(baton(lab, 'n2', 'status'), 4, 'two-clusters', 'member reseed n1'));
  await expectExit(baton(lab, 'n2', 'member reseed n1 --yes'), 0);
  const { databases } = await converged(lab);
  expect(Object.values(databases).map(({ voters }) => voters.length)).toEqual([3, 3]);
  await expectNothingLost(ledger);

  await expectExit(baton(lab, 'n3', 'snapshot restore early --yes'), 0);
  expect(await nbctl('--wait=sb --bare --columns=_uuid list Logical_Switch')).toBe(uuid);
  await nbctl('--wait=sb ls-add after');
  await converged(lab);
});
