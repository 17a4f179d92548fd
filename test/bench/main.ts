// npm run bench [-- PART… --only baton --runs N]: see docs/design/benchmark.md.
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Lab } from '../../orchestrator/lab/lab';
import { CHASSIS_PARTS } from './chassis';
import { awaitSync, type Contender, deploy, onAll, remove, sh } from './contenders';
import { measureCommand, measureIdle, measureMonitor, notePeaks, readPeaks } from './costs';
import { measureFleet } from './fleet';
import { plantFlows, replaceFlows } from './flows';
import { measureBan, measureKill, measurePowerCut, measureSwitchover, measureUpdate } from './pauses';
import { RAFT_PARTS } from './raft';
import { median, Results } from './results';

const SMALL_PARTS = ['switchover', 'command', 'monitor', 'status', 'kill', 'power', 'update', 'idle'];
const PARTS = [...SMALL_PARTS, 'growth', 'large', 'memory', 'fleet', 'large-fleet'];
/** Each brings up a lab of its own. */
const OWN_LABS = { ...RAFT_PARTS, ...CHASSIS_PARTS };

const { values: options, positionals } = parseArgs({
  options: { only: { type: 'string' }, runs: { type: 'string' }, logs: { type: 'string' } },
  allowPositionals: true,
});
const wants = (part: string) => positionals.length === 0 || positionals.includes(part);
const among = (...all: Contender[]) => all.filter((each) => (options.only ?? each) === each);
const results = new Results();
/** For each pause that Baton estimated, 1 if its range held. */
const ranges: number[] = [];

async function repeat(usual: number, run: (share: number) => Promise<void>) {
  const runs = Number(options.runs ?? usual);
  for (let at = 0; at < runs; at++) await run((at + 0.5) / runs);
}

async function addMonitor(lab: Lab, who: Contender, size: 'small' | 'large') {
  // Not counted: a watcher in service has answered many.
  await measureMonitor(lab, who, size === 'small');
  await repeat(5, async () => {
    const { wall, cpu } = await measureMonitor(lab, who, size === 'small');
    results.add(`Monitor of the master, ${size}: wall, ms`, who, wall);
    results.add(`Monitor of the master, ${size}: CPU, ms`, who, cpu);
  });
}

/** One cluster is filled and emptied in turn, since two deployments differ by more than their sizes could explain. */
async function runGrowth(lab: Lab) {
  await deploy(lab, 'baton', { northd: false });
  const measureAt = async (flows: number) => {
    await replaceFlows(lab, await awaitSync(lab, 'baton'), flows);
    await awaitSync(lab, 'baton');
    // Else a server would do it in the middle of the calls.
    await onAll(lab, 'ovn-appctl -t /run/ovn/ovnsb_db.ctl ovsdb-server/compact');
    await measureMonitor(lab, 'baton', false);
    const costs: { wall: number; cpu: number }[] = [];
    while (costs.length < 5) costs.push(await measureMonitor(lab, 'baton', false));
    const [wall, cpu] = [median(costs.map(({ wall }) => wall)), median(costs.map(({ cpu }) => cpu))];
    const size = await sh(lab, 'n1', 'du -m /var/lib/ovn/ovnsb_db.db | cut -f1');
    console.error(`${size} MiB: wall ${wall.toFixed(1)} ms, CPU ${cpu.toFixed(1)} ms`);
    return { wall, cpu };
  };
  let before = await measureAt(0);
  await repeat(5, async () => {
    const [large, after] = [await measureAt(200_000), await measureAt(0)];
    for (const cost of ['wall', 'cpu'] as const) {
      const ratio = (2 * large[cost]) / (before[cost] + after[cost]);
      results.add(`Monitor of the master, large against small: ${cost}`, 'baton', ratio);
    }
    before = after;
  });
  await remove(lab);
}

function addPause(
  event: string,
  who: Contender,
  { pause, deafness, aborts, beyond, held }: Record<string, number | undefined>,
) {
  results.add(`${event}: pause, s`, who, pause!);
  results.add(`${event}: deafness, s`, who, deafness!);
  if (beyond !== undefined) results.add(`${event}: beyond Corosync and fencing, s`, who, beyond);
  if (aborts !== undefined) results.add(`${event}: aborted transitions`, who, aborts);
  if (held !== undefined) ranges.push(held);
}

async function addUpdate(lab: Lab, size: string) {
  const { seconds, ...pause } = await measureUpdate(lab);
  addPause(`Update that converts, ${size}`, 'baton', pause);
  results.add(`Update that converts, ${size}: whole time, s`, 'baton', seconds);
}

async function runSmall(lab: Lab, who: Contender) {
  const add = (usual: number, event: string, run) =>
    repeat(usual, async (share) => addPause(event, who, await run(share)));
  await deploy(lab, who);
  if (wants('switchover')) await add(9, 'Switchover by a ban, small', () => measureBan(lab, who));
  if (who === 'floor') return;
  if (wants('monitor')) await addMonitor(lab, who, 'small');
  if (wants('kill')) await add(5, 'Southbound server killed', (share) => measureKill(lab, who, share));
  if (wants('power')) await add(3, 'Power cut of the master', () => measurePowerCut(lab, who));
  if (who === 'stock') return;
  if (wants('command')) await add(5, '`baton switchover`, small', () => measureSwitchover(lab));
  if (wants('status')) {
    const measure = '`baton status` against `pcs status`, ms';
    results.add(measure, 'stock', await measureCommand(lab, 'pcs status'));
    results.add(measure, 'baton', await measureCommand(lab, 'baton status'));
  }
  if (wants('update')) await repeat(3, () => addUpdate(lab, 'small'));
  if (wants('idle')) {
    const { writes, recomputes } = await measureIdle(lab, who, 5);
    results.add('CIB writes in five idle minutes', who, writes);
    results.add('northd recomputes in five idle minutes', who, recomputes);
  }
}

/** Without northd, which would delete flows that no Northbound row asks for. */
async function deployFlows(lab: Lab, who: Contender, flows: number) {
  // The stock agent promotes any node, whatever it holds.
  const bytes = plantFlows(lab, who === 'stock' ? lab.nodes : ['n1'], flows);
  console.error(`${flows} flows are ${(bytes / 1e6).toFixed(0)} MB`);
  await deploy(lab, who, { northd: false });
}

/** Takes Baton through every action and the commands that read data. */
async function addMemory(lab: Lab, flows: number) {
  await sh(
    lab,
    'n1',
    'baton status || test $? = 4; baton doctor || true; baton snapshot create; baton snapshot verify latest',
  );
  await sh(lab, 'n1', 'baton snapshot restore latest --yes || test $? = 4');
  await awaitSync(lab, 'baton');
  const peaks = [...(await readPeaks(lab))].sort(([, a], [, b]) => b - a);
  console.error(peaks.map(([name, peak]) => `${name} ${peak.toFixed(0)}`).join(', '));
  results.add(`Peak memory at ${flows} flows (${peaks[0]![0]}), MB`, 'baton', peaks[0]![1]);
}

async function runLarge(lab: Lab, who: Contender) {
  const sizes = who === 'baton' && wants('memory');
  if (sizes) await notePeaks(lab);
  await deployFlows(lab, who, 200_000);
  if (wants('monitor')) await addMonitor(lab, who, 'large');
  if (wants('large')) {
    await repeat(3, async () => addPause('Switchover by a ban, large', who, await measureBan(lab, who)));
  }
  if (who === 'stock') return;
  if (wants('large'))
    await repeat(3, async () => addPause('`baton switchover`, large', who, await measureSwitchover(lab)));
  if (!sizes) return;
  await addUpdate(lab, 'large');
  await addMemory(lab, 200_000);
  await remove(lab);
  await deployFlows(lab, who, 20_000);
  await measureSwitchover(lab);
  await measureUpdate(lab);
  await addMemory(lab, 20_000);
}

async function runFleet(lab: Lab, who: Contender, flows: number, probes: number[]) {
  await deployFlows(lab, who, flows);
  for (const probe of probes) {
    const event = `Switchover with the fleet, ${flows} flows, ${probe} s probe`;
    await repeat(1, async () => {
      const { nb, sb, current } = await measureFleet(lab, who, probe);
      results.add(`${event}: Northbound's pause, s`, who, nb);
      results.add(`${event}: Southbound's pause, s`, who, sb);
      results.add(`${event}: until all are current, s`, who, current);
    });
  }
  await remove(lab);
}

async function run(lab: Lab) {
  for (const who of SMALL_PARTS.some(wants) ? among('stock', 'floor', 'baton') : []) {
    const parts = {
      floor: ['switchover'],
      stock: ['switchover', 'monitor', 'kill', 'power'],
      baton: SMALL_PARTS,
    };
    if (!parts[who].some(wants)) continue;
    await runSmall(lab, who);
    await remove(lab);
  }
  if (wants('growth') && among('baton').length > 0) await runGrowth(lab);
  for (const who of among('stock', 'baton')) {
    if (!['monitor', 'large', ...(who === 'baton' ? ['memory'] : [])].some(wants)) continue;
    await runLarge(lab, who);
    await remove(lab);
  }
  for (const who of wants('fleet') ? among('stock', 'baton') : []) await runFleet(lab, who, 20_000, [60, 5]);
  for (const who of wants('large-fleet') ? among('stock', 'baton') : [])
    await runFleet(lab, who, 200_000, [60]);
}

function printResults() {
  console.log(`\n${cpus().length} × ${cpus()[0]?.model}. Median (range, runs).\n\n${results.format()}`);
  if (ranges.length > 0)
    console.log(`\nThe estimate held ${ranges.filter(Boolean).length} of ${ranges.length} pauses.`);
}

async function main() {
  const all = [...PARTS, ...Object.keys(OWN_LABS)];
  const unknown = positionals.find((part) => !all.includes(part));
  if (unknown !== undefined) throw new Error(`there is no part ${unknown}; there are ${all.join(', ')}`);
  if (!/^[1-9]\d?$/.test(options.runs ?? '1')) throw new Error('--runs takes a number from 1 to 99');
  if (among('stock', 'floor', 'baton').length === 0) throw new Error('--only takes stock, floor or baton');
  for (const [part, measure] of Object.entries(OWN_LABS))
    if (wants(part))
      await measure(
        results,
        among('stock', 'baton'),
        options.runs === undefined ? undefined : Number(options.runs),
      );
  if (!PARTS.some(wants)) {
    printResults();
    return;
  }
  const lab = await Lab.up();
  try {
    const ended = once(process, 'SIGTERM').then(() => Promise.reject(new Error('the benchmark was ended')));
    await Promise.race([run(lab), ended]);
  } catch (error) {
    options.logs ??= mkdtempSync(join(tmpdir(), 'baton-logs-'));
    throw error;
  } finally {
    if (options.logs !== undefined) {
      await lab.saveLogs(options.logs);
      console.error(`The nodes' logs are in ${options.logs}`);
    }
    await lab.down();
    printResults();
  }
}

main().catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
});
