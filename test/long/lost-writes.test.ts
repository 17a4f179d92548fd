import { expect, test } from 'vitest';
import { HUB } from '../../orchestrator/lab/layout';
import { SnapshotDiff } from '../../schemas/snapshot';
import { plantFlows } from '../bench/flows';
import { cut, mend as mendCut, setAside } from '../cluster/cutting';
import { converged, eventually, labForTest, RESOURCE, servingWithout, sh, status } from '../cluster/steps';
import { faultsNamed } from '../faults/catalogue';
import { setStage, survive } from '../faults/harness';
import { awaitLostWrites } from '../faults/lost-writes';
import { powerBack } from '../faults/tools';

test('a crash is reported if, and for as long as, a file holds writes that it lost', async () => {
  const lab = await labForTest();
  const stage = await setStage(lab, 1);
  const first = (await converged(lab)).master;
  await sh(lab, first, 'ovn-nbctl --wait=sb ls-add kept -- ls-add doomed');

  const backups = lab.nodes.filter((node) => node !== first);
  for (const node of backups)
    await eventually(() => sh(lab, node, 'ovn-sbctl get Datapath_Binding doomed tunnel_key'));
  // A cut at the master would still let its next packets out.
  await Promise.all(backups.map((node) => cut(lab, node)));
  await sh(lab, first, 'ovn-nbctl --wait=sb ls-add lost -- lsp-add kept port -- ls-del doomed');
  await lab.powerOff(first);
  await Promise.all(backups.map((node) => mendCut(lab, node)));
  const second = (await servingWithout(lab, first)).master;
  expect(await sh(lab, second, 'ovn-nbctl ls-list')).not.toContain('lost');
  await sh(lab, second, 'ovn-nbctl --wait=sb ls-add later');
  await powerBack(lab, first);
  await converged(lab);

  const reported = await awaitLostWrites(lab);
  const rows = { Logical_Switch: 3, Logical_Switch_Port: 1, NB_Global: 1 };
  expect
    .soft(reported)
    .toMatchObject([{ node: first, databases: { nb: { holds: 'lost', rows }, sb: { holds: 'lost' } } }]);
  const { set } = reported[0]!;
  const state = await status(lab);
  expect.soft(state).toMatchObject({ health: 'degraded', converged: true });
  const { mend } = state.problems.find(({ code }) => code === 'lost-writes')!;
  expect.soft(await sh(lab, second, mend!)).toMatch(/^ {2}- \S+ name="lost"$/m);
  const diff = SnapshotDiff.parse(JSON.parse(await sh(lab, HUB, `${mend} --via ${second} --json`)));
  expect.soft(diff.databases[0]!.tables.slice(0, 2)).toMatchObject([
    { table: 'Logical_Switch', onlyInA: 1, onlyInB: 2, changed: 1 },
    { table: 'Logical_Switch_Port', onlyInA: 1 },
  ]);
  expect
    .soft(await sh(lab, first, `baton snapshot restore ${set} --dry-run`))
    .toMatch(/last write was to nb at 2/);
  await eventually(async () =>
    expect(await sh(lab, second, 'baton history')).toMatch(
      new RegExp(`lost-writes.*Logical_Switch 3.*${set}`),
    ),
  );

  // An idle crash, after which the next master overwrites the last write.
  await lab.powerOff(second);
  const third = (await servingWithout(lab, second)).master;
  await sh(lab, third, 'ovn-nbctl --wait=sb ls-del later');
  await powerBack(lab, second);
  await converged(lab);
  expect.soft(await awaitLostWrites(lab)).toEqual(reported);
  const shelves = await Promise.all(lab.nodes.map((node) => setAside(lab, node)));
  expect.soft(shelves.join('\n').split('\n').filter(Boolean)).toHaveLength(2);

  await sh(lab, HUB, `baton snapshot delete ${set} --via ${third} --yes`);
  await eventually(async () => expect((await status(lab)).problems).toEqual([]));

  for (const fault of faultsNamed(
    'a power cut of the master',
    "a kill of the master's sb",
    'a power cut of all nodes',
  )) {
    const { lost, reported } = await survive(stage, fault);
    console.log(`${fault.name}: ${lost} lost, and reported ${JSON.stringify(reported)}`);
  }
});

test('with 200,000 logical flows, a crash that loses nothing leaves no file, and no watcher needs more than 120 MB', async () => {
  const lab = await labForTest();
  plantFlows(lab, ['n1'], 200_000);
  await sh(
    lab,
    'n1',
    `baton setup --master-ip ${lab.vip} --cidr-netmask ${lab.prefixLength} --param manage_northd=no --yes`,
  );
  const { master } = await converged(lab, 180_000);
  await sh(lab, master, 'ovn-sbctl chassis-add last geneve 198.51.100.1');
  for (const node of lab.nodes) await eventually(() => sh(lab, node, 'ovn-sbctl get Chassis last name'));

  await sh(lab, master, 'crm_attribute --name stonith-action --update off');
  await lab.powerOff(master);
  await eventually(async () => expect([null, master]).not.toContain((await status(lab)).master), 120_000);
  await eventually(async () => sh(lab, (await status(lab)).master, 'ovn-sbctl chassis-del last'));
  await powerBack(lab, master);
  await converged(lab, 180_000);
  expect.soft(await awaitLostWrites(lab)).toEqual([]);
  for (const node of lab.nodes) {
    expect.soft(await setAside(lab, node)).toBe('');
    const peak = await sh(
      lab,
      node,
      `awk '/^VmHWM/ { print $2 }' /proc/$(cat /run/baton/${RESOURCE}/watcher.pid)/status`,
    );
    console.log(`the watcher on ${node}: ${((Number(peak) * 1024) / 1e6).toFixed(0)} MB`);
    expect.soft(Number(peak) * 1024).toBeLessThan(120e6);
  }
});
