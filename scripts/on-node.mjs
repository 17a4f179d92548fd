// on-node.mjs NODE…: runs the unit tests and the demo under each of these Node.js programs.
import { spawnSync } from 'node:child_process';
import { basename, delimiter, dirname, join, resolve } from 'node:path';

function refuse(code, message) {
  console.error(message);
  process.exit(code);
}

function identify(given) {
  const program = resolve(process.env.INIT_CWD ?? '.', given);
  const { status, stdout } = spawnSync(program, ['--version'], { encoding: 'utf8' });
  // Scripts find it on the PATH, by this name.
  if (status !== 0 || basename(program) !== 'node') refuse(2, `${given} is not a program named node.`);
  return { program, version: stdout.trim() };
}

const nodes = process.argv.slice(2).map(identify);
if (nodes.length === 0) refuse(2, 'usage: npm run test:node -- PATH/TO/node…');

for (const { program, version } of nodes) {
  const env = { ...process.env, PATH: `${dirname(program)}${delimiter}${process.env.PATH}` };
  for (const mode of ['test:unit', 'demo']) {
    console.log(`Running ${mode} on Node.js ${version}`);
    const { status } = spawnSync(program, [join(import.meta.dirname, 'with-lab.mjs'), mode], {
      env,
      stdio: 'inherit',
    });
    if (status !== 0) refuse(1, `${mode} failed on Node.js ${version}.`);
  }
}
console.log(`The unit tests and the demo pass on Node.js ${nodes.map(({ version }) => version).join(', ')}.`);
