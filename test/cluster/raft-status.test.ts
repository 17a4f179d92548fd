import { expect, test } from 'vitest';
import { awaitRaft, findLeader } from '../../orchestrator/lab/raft';
import { cutReplication, mend } from '../faults/tools';
import { awaitProblems, examine, run } from './raft';
import { labForTest, sh } from './steps';

const LIST_FILES = 'stat -c "%n %i" /var/lib/ovn/*';

test('status names a partition, a lost majority and a wiped founder, and touches no file', async () => {
  const lab = await labForTest({ raft: true, tls: true });
  await sh(lab, 'n3', 'rm "$(command -v baton)"');
  const healthy = await awaitProblems(lab, 'n2', []);
  expect(healthy).toMatchObject({ backend: 'raft', node: 'n2', converged: true, notes: [], exitCode: 0 });
  expect(await awaitProblems(lab, 'hub', [], '--via operator@n3 --sudo')).toMatchObject({ node: 'n3' });
  for (const command of [
    'switchover --yes',
    'adopt --yes',
    'setup --master-ip 192.0.2.100 --yes',
    'controller',
  ]) {
    const refused = { exitCode: 3, stderr: expect.stringContaining('[raft-cluster]') };
    expect(await run(lab, 'n2', `baton ${command}`)).toMatchObject(refused);
  }
  const files = () => Promise.all(lab.nodes.map((node) => sh(lab, node, LIST_FILES)));
  const before = await files();

  // The leader is cut off, and can still be asked.
  const cut = (await findLeader(lab, 'sb')) ?? 'n1';
  await cutReplication(lab, cut);
  expect(await awaitProblems(lab, 'n2', [`no-majority ${cut}`])).toMatchObject({ exitCode: 4 });
  const others = lab.nodes.filter((node) => node !== cut);
  await Promise.all(others.map((node) => lab.stopCluster(node)));
  const states = lab.nodes.map((node) => `${node === cut ? 'no-majority' : 'stopped'} ${node}`);
  const lost = await awaitProblems(lab, 'n2', ['no-quorum', ...states]);
  expect(lost).toMatchObject({ health: 'no-master', exitCode: 1 });
  expect(await files()).toEqual(before);
  await mend(lab, cut);
  for (const { mend: command } of lost.problems.filter(({ code }) => code === 'stopped'))
    await sh(lab, 'n2', command ?? 'false');
  await awaitProblems(lab, 'n2', []);

  const diagnosis = await examine(lab, 'n2');
  expect(diagnosis).toMatchObject({ found: ['would-found n1'], unchecked: [] });
  await lab.stopCluster('n1');
  await sh(lab, 'n1', 'rm /var/lib/ovn/*.db');
  await awaitProblems(lab, 'n2', ['no-file n1']);
  await lab.startCluster('n1');
  await awaitProblems(lab, 'n2', ['stale-voter n1', 'two-clusters n1']);
  await awaitProblems(lab, 'n1', ['single-member']);

  // With doctor's fix, the same loss makes it join.
  await sh(lab, 'n2', diagnosis.findings[0]?.mend ?? 'false');
  await lab.stopCluster('n1');
  await sh(lab, 'n1', 'rm /var/lib/ovn/*.db');
  await lab.startCluster('n1');
  await awaitRaft(lab);
  for (const { mend: kick } of (await awaitProblems(lab, 'n2', ['stale-voter n1'])).problems)
    await sh(lab, 'n2', kick ?? 'false');
  await awaitProblems(lab, 'n2', []);
  expect((await examine(lab, 'hub', '--via n2')).found).toEqual([]);
});
