import { afterAll, afterEach, expect, test } from 'vitest';
import { Lab } from '../../orchestrator/lab/lab';
import { keepLogs } from '../cluster/steps';
import { type Fault, setStage, type Stage, survive } from './harness';

/** One test for each fault. They share a lab for as long as they pass. */
export function testEachFault(faults: Fault[], nodes = 3) {
  let lab: Lab | undefined;
  let stage: Stage;
  const end = async () => {
    await lab?.down();
    lab = undefined;
  };
  afterAll(end);
  afterEach(async ({ task }) => {
    if (task.result?.state !== 'fail' || !lab) return;
    await keepLogs(lab);
    await end();
  });

  for (const fault of faults) {
    test(fault.name, async () => {
      if (!lab) stage = await setStage((lab = await Lab.up({ nodes })), 1);
      const { acknowledged, lost, kept, seconds, longestDeafnessMs } = await survive(stage, fault);
      console.log(
        `${acknowledged} acknowledged, ${lost} lost, ${kept} kept, deaf for ${longestDeafnessMs} ms, converged after ${seconds.toFixed(0)} s`,
      );
      expect(acknowledged).toBeGreaterThan(lost);
    });
  }
}
