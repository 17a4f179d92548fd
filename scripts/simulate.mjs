// Runs the simulator of test/simulator/ from a bundle, which is several times quicker than under the tests.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { join, relative } from 'node:path';
import { setInterval } from 'node:timers';
import { setImmediate } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { compileFunction } from 'node:vm';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { build } from 'esbuild';

const USAGE = `usage: simulate.mjs [--histories COUNT] [--seed FIRST] [--jobs COUNT] [--kinds EVENT,…]
       simulate.mjs --replay SEED [--kinds EVENT,…]
       simulate.mjs --guards [--blind] [--histories MOST] [--seed FIRST] [NAME…]`;

const root = join(import.meta.dirname, '..');

const PROGRESS_MILLISECONDS = 30_000;

const SHORTCUTS_FILE = join(root, 'test/simulator/shortcuts.ts');
const shortcut = (file, remove, insert) => ({ file, remove, insert });
/** For a pure function. `key` spells its arguments as values that recur, where they are not such themselves. */
const remember = (file, kind, name, key) =>
  shortcut(
    file,
    `export ${kind} ${name}`,
    `export const ${name} = shortcuts.memoize${key ? 'By' : ''}((...words) => ${name}Anew(...words), ${key}); ${kind} ${name}Anew`,
  );
const SHORTCUTS = [
  remember('schemas/record.ts', 'function', 'readRecord'),
  remember('agents/lib/system/sockets.ts', 'const', 'normalizeAddress'),
  remember(
    'agents/lib/system/run-folder.ts',
    'const',
    'runFile',
    '(host, name) => [host.invocation.resource, name]',
  ),
  remember(
    'agents/member/actions/files/suspects.ts',
    'const',
    'besideFile',
    '({ file }, ending) => [file, ending]',
  ),
  remember('agents/member/actions/files/database-files.ts', 'function', 'memberFile'),
  remember('schemas/schema-consent.ts', 'function', 'hashSchemas', '(schemas) => [].concat(...schemas)'),
  shortcut('schemas/record.ts', 'z.parse(definition,', 'z.parse(shortcuts.compile(definition),'),
  shortcut(
    'agents/member/actions/steps/publish.ts',
    'isDeepStrictEqual(plain(report), plain(published?.report))',
    'shortcuts.isSameJson(report, published?.report)',
  ),
];

/** The simulator, with `edits` made to the source as it is bundled. */
async function load(edits = []) {
  const edit = ({ path }) => {
    let contents = readFileSync(path, 'utf8');
    for (const { file, remove, insert = '' } of [...SHORTCUTS, ...edits]) {
      if (file !== relative(root, path)) continue;
      if (contents.split(remove).length !== 2) throw new Error(`${file} must have this just once: ${remove}`);
      contents = contents.replace(remove, () => insert);
    }
    if (contents.includes('shortcuts.'))
      contents += `import * as shortcuts from ${JSON.stringify(SHORTCUTS_FILE)};`;
    return { contents, loader: 'ts' };
  };
  const { outputFiles } = await build({
    stdin: {
      contents:
        "export * from './histories'; export * from './events'; export * from './guards'; export * from './kept';",
      resolveDir: join(root, 'test/simulator'),
    },
    plugins: [{ name: 'edits', setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, edit) }],
    define: { 'process.env.BATON_RUNDIR': 'undefined' },
    alias: { 'node:path': SHORTCUTS_FILE },
    bundle: true,
    platform: 'node',
    write: false,
  });
  const module = { exports: {} };
  compileFunction(outputFiles[0].text, ['require', 'module'])(createRequire(import.meta.url), module);
  return module.exports;
}

/** A worker's share of the runs. */
async function playShare({ seed, runs, job, jobs, kinds }) {
  const { drawRun, play } = await load();
  Error.stackTraceLimit = 0;
  let stray;
  process.on('unhandledRejection', (error) => (stray = { message: `no one catches ${error}` }));
  for (let at = job; at < runs; at += jobs) {
    const coverage = {};
    const failure = await play(drawRun(seed + at, kinds), coverage);
    // A run never turns to the event loop, and until then Node keeps every promise that was rejected.
    await setImmediate();
    parentPort.postMessage({ seed: seed + at, failure: failure ?? stray, coverage });
    stray = undefined;
  }
}

async function search({ HISTORIES_PER_RUN }, { seed, histories = 1_000_000, jobs, kinds }) {
  const runs = Math.ceil(histories / HISTORIES_PER_RUN);
  const [total, failed, began] = [{ histories: 0 }, [], Date.now()];
  /** By job, the seed that it is playing. */
  const playing = Array.from({ length: jobs }, (_, job) => seed + job);
  const tellProgress = () => {
    const { user, system } = process.cpuUsage();
    const [seconds, each] = [(Date.now() - began) / 1000, (user + system) / 1000 / (total.histories || 1)];
    const next = Math.min(...playing);
    const left = (seed + runs - next) * HISTORIES_PER_RUN;
    console.log(
      `${total.histories} histories passed and ${failed.length} failed in ${seconds.toFixed(0)} s; ${each.toFixed(1)} ms of a core each` +
        (left > 0 ? `; left: --seed ${next} --histories ${left}` : ''),
    );
  };
  const receive = (job, { seed, failure, coverage }) => {
    for (const [what, count] of Object.entries(coverage)) total[what] = (total[what] ?? 0) + count;
    playing[job] = seed + jobs;
    if (!failure) return;
    failed.push(seed);
    console.log(`--replay ${seed}${kinds ? ` --kinds ${kinds}` : ''}:  ${failure.message}`);
  };
  const work = (job) =>
    new Promise((resolve, reject) =>
      new Worker(import.meta.filename, {
        workerData: { seed, runs, job, jobs, kinds },
        resourceLimits: { maxYoungGenerationSizeMb: 96 },
      })
        .on('message', (result) => receive(job, result))
        .on('error', reject)
        .on('exit', resolve),
    );
  setInterval(tellProgress, PROGRESS_MILLISECONDS).unref();
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  process.on('exit', () => {
    const reached = Object.entries(total).sort(([, a], [, b]) => b - a);
    console.log(`Histories that reached each thing: ${reached.map((pair) => pair.join(' ')).join(', ')}`);
    if (failed.length > 0) console.log(`Seeds that failed: ${failed.sort((a, b) => a - b).join(', ')}`);
    tellProgress();
  });
  await Promise.all(playing.map((_, job) => work(job)));
  return failed.length === 0;
}

async function replay({ drawRun, play, shrink, tell }, { replay: seed, kinds }) {
  const whole = drawRun(seed, kinds);
  const failure = await play(whole);
  const run = failure ? await shrink(whole, failure) : whole;
  console.log(await tell(run, true));
  if (failure) console.log(JSON.stringify(run));
  return !failure;
}

/** A finding counts only if it breaks the guard's own invariant, in a run that passes with the guard in place. */
async function findRemoval(whole, guard, { seed, histories = 20_000, blind }) {
  const { edits, breaks, kinds } = guard;
  const { drawRun, play, HISTORIES_PER_RUN, listRuns } = await load(edits);
  const kept = kinds ? undefined : listRuns(guard);
  for (let at = 0; at < (kept?.length ?? histories / HISTORIES_PER_RUN); at++) {
    const run = kept?.[at] ?? drawRun(seed + at, blind ? undefined : kinds);
    const failure = await play(run);
    if (failure?.invariant !== breaks) continue;
    if (!(await whole.play({ ...run, histories: run.histories.slice(0, failure.history + 1) })))
      return `${kept ? 'its kept history' : `history ${at * HISTORIES_PER_RUN + failure.history + 1}`}: ${failure.message}`;
  }
  return undefined;
}

async function removeGuards(whole, { names, ...settings }) {
  const guards = [...whole.GUARDS, ...whole.KEPT].filter(
    ({ name }) => names.length === 0 || names.some((part) => name.includes(part)),
  );
  Error.stackTraceLimit = 0;
  let found = 0;
  for (const guard of guards) {
    const finding = await findRemoval(whole, guard, settings);
    console.log(`${finding ? 'found ' : 'MISSED'} ${guard.name}${finding ? `\n         ${finding}` : ''}`);
    found += Number(finding !== undefined);
  }
  console.log(`${found} of ${guards.length} found`);
  return found > 0 && found === guards.length;
}

function readArguments({ EVENTS }) {
  const numbers = ['histories', 'seed', 'jobs', 'replay'];
  const options = Object.fromEntries(numbers.map((name) => [name, { type: 'string' }]));
  try {
    const { values, positionals } = parseArgs({
      options: {
        ...options,
        kinds: { type: 'string' },
        guards: { type: 'boolean' },
        blind: { type: 'boolean' },
      },
      allowPositionals: process.argv.includes('--guards'),
    });
    for (const name of numbers.filter((each) => each in values)) {
      if (!/^[1-9]\d*$/.test(values[name])) throw new Error(`--${name} needs a whole number above 0`);
      values[name] = Number(values[name]);
    }
    const kinds = values.kinds?.split(',');
    if (kinds?.some((kind) => !Object.hasOwn(EVENTS, kind)))
      throw new Error(`the events are ${Object.keys(EVENTS).join(', ')}`);
    return { names: positionals, seed: 1, jobs: availableParallelism(), ...values, kinds };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    return process.exit(2);
  }
}

if (isMainThread) {
  const whole = await load();
  const settings = readArguments(whole);
  const command = settings.guards ? removeGuards : settings.replay ? replay : search;
  process.exitCode = (await command(whole, settings)) ? 0 : 1;
} else await playShare(workerData);
