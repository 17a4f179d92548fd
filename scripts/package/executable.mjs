// A single executable application: this Node.js, with Baton's bundles inside.
import { appendFileSync, chmodSync, copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { execa } from 'execa';
import { bundleText, root } from '../bundles.mjs';
import { formatNotice } from '../licenses.mjs';

/** The bundle as a function that orchestrator/cli/executable.ts can call, and V8's code cache for it. */
function prepareProgram(dist, path) {
  const body = readFileSync(join(dist, path), 'utf8').replace(/^#!.*/, '');
  const text = `(function(require,exports,module){${body}\n})`;
  const [source, cache] = [join(dist, `${path}.wrapped`), join(dist, `${path}.cache`)];
  writeFileSync(source, text);
  writeFileSync(cache, new Script(text, { filename: path }).createCachedData());
  return { [path]: source, [`${path}.cache`]: cache };
}

export async function buildExecutable({ dist, work, version, runtime }) {
  const licenses = join(dist, 'LICENSES.txt');
  appendFileSync(licenses, formatNotice(`Node.js ${process.versions.node}`, runtime.license));
  const programs = ['baton.cjs', ...readdirSync(join(dist, 'agents')).map((file) => `agents/${file}`)];
  const settings = {
    main: 'main.cjs',
    output: 'blob',
    disableExperimentalSEAWarning: true,
    assets: Object.assign(
      { 'LICENSES.txt': licenses },
      ...programs.map((path) => prepareProgram(dist, path)),
    ),
  };
  writeFileSync(join(work, settings.main), await bundleText('orchestrator/cli/executable.ts', version));
  writeFileSync(join(work, 'sea.json'), JSON.stringify(settings));
  await execa(process.execPath, ['--experimental-sea-config', 'sea.json'], { cwd: work });

  const executable = join(work, 'baton');
  copyFileSync(process.execPath, executable);
  chmodSync(executable, 0o755);
  // As a program of its own, since it prints harmless warnings about Node's ELF notes.
  const postject = join(root, 'node_modules/postject/dist/cli.js');
  const fuse = ['--sentinel-fuse', 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2'];
  await execa(process.execPath, [postject, executable, 'NODE_SEA_BLOB', settings.output, ...fuse], {
    cwd: work,
  });
  const { stdout } = await execa(executable, ['--version']);
  if (stdout !== version) throw new Error(`The executable answers --version with ${stdout}, not ${version}.`);
  return executable;
}
