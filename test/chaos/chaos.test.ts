import { expect, test } from 'vitest';
import { labForTest } from '../cluster/steps';
import { FAULTS } from '../faults/catalogue';
import { setStage, survive } from '../faults/harness';

const SEED = Number(process.env.CHAOS_SEED ?? 1);
const COUNT = Number(process.env.CHAOS_FAULTS ?? 50);

const print = (line) => process.stdout.write(`${line}\n`);
const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

function spread(seconds: number[]) {
  const sorted = seconds.toSorted((a, b) => a - b);
  return `median ${sorted[sorted.length >> 1]?.toFixed(1)} s, longest ${sorted.at(-1)?.toFixed(1)} s`;
}

test(`${COUNT} random faults from seed ${SEED}`, { timeout: (COUNT + 1) * 300_000 }, async () => {
  expect(
    Number.isInteger(SEED) && COUNT >= 1 && COUNT <= 1000,
    'CHAOS_SEED is whole, and CHAOS_FAULTS 1 to 1000',
  ).toBe(true);
  const stage = await setStage(await labForTest(), SEED);
  const faults = Array.from({ length: COUNT }, () => FAULTS[stage.random(FAULTS.length)]!);
  const results: (Awaited<ReturnType<typeof survive>> & { crash?: true })[] = [];
  try {
    for (const fault of faults) {
      print(`${results.length + 1}. ${fault.name}`);
      const result = await survive(stage, fault);
      results.push({ ...result, crash: fault.crash });
      print(
        `   converged after ${result.seconds.toFixed(1)} s; ${result.lost} of ${result.acknowledged} writes lost`,
      );
    }
  } finally {
    const crashes = results.filter(({ crash }) => crash);
    print(`Faults survived   ${results.length} of ${COUNT}`);
    print(
      `Writes lost       ${sum(results.map(({ lost }) => lost))} of ${sum(results.map(({ acknowledged }) => acknowledged))}`,
    );
    print(`  of which in the ${crashes.length} crashes of a master: ${sum(crashes.map(({ lost }) => lost))}`);
    print(`Time to converge  ${spread(results.map(({ seconds }) => seconds))}`);
    print(`Longest pause     ${spread(results.map(({ longestPauseMs }) => longestPauseMs / 1000))}`);
  }
});
