import { expect, test } from 'vitest';
import { labForTest } from '../cluster/steps';
import { FAULTS, KINDS } from '../faults/catalogue';
import { type Fault, setStage, shuffle, survive } from '../faults/harness';

const SEED = Number(process.env.CHAOS_SEED ?? 1);
const COUNT = Number(process.env.CHAOS_FAULTS ?? 50);

const print = (line) => process.stdout.write(`${line}\n`);
const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

function spread(seconds: number[]) {
  const sorted = seconds.toSorted((a, b) => a - b);
  return `median ${sorted[sorted.length >> 1]?.toFixed(1)} s, longest ${sorted.at(-1)?.toFixed(1)} s`;
}

/** One of each kind, and then the others, none of them again before all have been drawn. */
function draw(random): Fault[] {
  const drawn = Object.values(KINDS).map((kind) => kind[random(kind.length)]!);
  drawn.push(
    ...shuffle(
      FAULTS.filter((fault) => !drawn.includes(fault)),
      random,
    ),
  );
  while (drawn.length < COUNT) drawn.push(...shuffle(FAULTS, random));
  return shuffle(drawn.slice(0, COUNT), random);
}

test(`${COUNT} random faults from seed ${SEED}`, { timeout: (COUNT + 1) * 300_000 }, async () => {
  const least = Object.keys(KINDS).length;
  expect(
    Number.isInteger(SEED) && COUNT >= least && COUNT <= 1000,
    `CHAOS_SEED is whole, and CHAOS_FAULTS ${least} to 1000`,
  ).toBe(true);
  const stage = await setStage(await labForTest(), SEED);
  const results: (Awaited<ReturnType<typeof survive>> & { crash?: true })[] = [];
  try {
    for (const fault of draw(stage.random)) {
      print(`${results.length + 1}. ${fault.name}`);
      const result = await survive(stage, fault);
      results.push({ ...result, crash: fault.crash });
      const { seconds, lost, acknowledged, kept, longestDeafnessMs } = result;
      print(
        `   converged after ${seconds.toFixed(1)} s; ${lost} of ${acknowledged} writes lost, ${kept} of them kept; deaf for ${longestDeafnessMs} ms`,
      );
    }
  } finally {
    const crashes = results.filter(({ crash }) => crash);
    print(`Faults survived   ${results.length} of ${COUNT}`);
    print(
      `Writes lost       ${sum(results.map(({ lost }) => lost))} of ${sum(results.map(({ acknowledged }) => acknowledged))}`,
    );
    print(`  of which in the ${crashes.length} crashes of a master: ${sum(crashes.map(({ lost }) => lost))}`);
    print(`  of which in a kept and reported file: ${sum(results.map(({ kept }) => kept))}`);
    print(`Time to converge  ${spread(results.map(({ seconds }) => seconds))}`);
    print(`Longest pause     ${spread(results.map(({ longestPauseMs }) => longestPauseMs / 1000))}`);
    print(`Longest deafness  ${spread(results.map(({ longestDeafnessMs }) => longestDeafnessMs / 1000))}`);
  }
});
