import { describe, expect, test } from 'vitest';
import { readRelease } from '../../orchestrator/lab/release';
import { ORDERS, rollByHand, rollWithBaton } from '../cluster/rolling';
import { deploy, labForTest, formatPause } from '../cluster/steps';
import { hasReleases, releaseFolder, releaseSteps } from '../shared-data';

const IN_EVERY_ORDER = [
  ['23.06.0', '23.09.0'],
  ['22.03.0', '24.03.0'],
];

async function run(name, from, to, roll) {
  const lab = await labForTest({ schemas: releaseFolder(from) });
  await deploy(lab);
  const { acknowledged, lost, ...report } = await roll(lab, readRelease(releaseFolder(to)));
  console.log(
    `${from} to ${to}, ${name}: ${acknowledged} acknowledged, ${lost} lost, ${formatPause(report)}`,
  );
  return lost;
}

describe.skipIf(!hasReleases)("OVN's real schemas (needs ../shared)", () => {
  describe.for(IN_EVERY_ORDER)('%s to %s by hand', ([from, to]) => {
    const cases = ['standby', 'stopping Pacemaker'].flatMap((way) => ORDERS.map((order) => [way, order]));
    test.for(cases)('%s, in order %s', async ([way, order]) => {
      expect(
        await run(`${way} ${order}`, from, to, (lab, release) => rollByHand(lab, release, way, order!)),
      ).toBe(0);
    });
  });

  test.for(releaseSteps())('baton update, %s to %s', async ([from, to]) => {
    expect(await run('baton update', from, to, rollWithBaton)).toBe(0);
  });
});
