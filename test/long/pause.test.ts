import { expect, test } from 'vitest';
import { chooseReleases } from '../../orchestrator/demo/releases';
import { HUB } from '../../orchestrator/lab/layout';
import { Diagnosis } from '../../schemas/doctor';
import { SwitchoverReport } from '../../schemas/switchover';
import { converged, deploy, eventually, labForTest, ledgerForTest, sh } from '../cluster/steps';
import { baton, expectExit } from '../cluster/updating';

// Whether a range holds the pause is the benchmark's question.

test("a pause is estimated from the site's own facts, and told afterwards", async () => {
  const lab = await labForTest();
  await deploy(lab);
  await ledgerForTest(lab);
  await expectExit(
    baton(lab, 'n1', 'switchover --yes'),
    0,
    'no hand-over on record',
    'Measured: no master for',
  );
  await converged(lab);

  const second = SwitchoverReport.parse(
    JSON.parse(await sh(lab, HUB, 'baton switchover --via n1 --yes --json')),
  );
  expect(second.pause?.why).toMatch(/^[\d.]+ [kM]B, [1-9]\d* clients, 1 past hand-over$/);
  expect(second.handOvers).toMatchObject([{ to: second.master, converted: false }]);
  await converged(lab);

  const install = lab.stageRelease('next', chooseReleases({}).to);
  const lines = await sh(lab, 'n1', `baton update --yes --json --run '${install}'`);
  const events = lines.split('\n').map((line) => JSON.parse(line));
  const plan = events.find(({ event }) => event === 'plan');
  // Converted ahead, so little data adds less than the 100 ms that an estimate is rounded to.
  expect(plan.convertingPause.why).toBe(`converted ahead, ${plan.pause.why}`);
  expect([0, 100]).toContain(plan.convertingPause.mostMilliseconds - plan.pause.mostMilliseconds);
  expect(events.at(-1)).toMatchObject({ event: 'done', handOvers: [{ converted: true }] });
});

test('doctor tells what Corosync and fencing cost', async () => {
  const lab = await labForTest();
  const { master } = await deploy(lab);
  const witness = lab.nodes.find((node) => node !== master)!;
  const diagnose = async () =>
    Diagnosis.parse(JSON.parse((await baton(lab, witness, 'doctor --json')).stdout)).failover;
  const token = await sh(lab, witness, 'corosync-cmapctl -g runtime.config.totem.token');
  expect(await diagnose()).toMatchObject({
    tokenMilliseconds: Number(token.split(' ').at(-1)),
    fencingDelays: [],
    pastFencingMilliseconds: [],
  });

  await sh(lab, witness, 'pcs stonith update fencing pcmk_delay_base=6s');
  await lab.powerOff(master);
  await eventually(async () =>
    expect(await diagnose()).toMatchObject({
      fencingDelays: [{ source: expect.stringContaining('fencing'), leastMilliseconds: 6000 }],
      pastFencingMilliseconds: [expect.any(Number)],
    }),
  );
});
