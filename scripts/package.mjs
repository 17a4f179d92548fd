// package.mjs [--out DIR] [--version VERSION] [executable|deb|rpm…]: builds what installs without Node.js.
import { copyFileSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { buildInto, manifest, root } from './bundles.mjs';
import { findMissing } from './debian-packages.mjs';
import { buildDeb } from './package/deb.mjs';
import { buildExecutable } from './package/executable.mjs';
import { buildRpm } from './package/rpm.mjs';
import { inspectRuntime } from './package/runtime.mjs';
import { stageTree } from './package/tree.mjs';

const USAGE = 'usage: npm run package -- [--out DIR] [--version VERSION] [executable|deb|rpm…]';
const FORMATS = {
  executable: { needs: {}, build: ({ executable }) => executable },
  deb: { needs: { dpkg: 'dpkg-deb' }, build: buildDeb },
  rpm: { needs: { rpm: 'rpmbuild' }, build: buildRpm },
};

function refuse(code, message) {
  console.error(message);
  process.exit(code);
}

function readRequest() {
  const options = { out: { type: 'string' }, version: { type: 'string', default: manifest.version } };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !Object.hasOwn(FORMATS, name));
    if (unknown !== undefined) throw new Error(`There is no format ${JSON.stringify(unknown)}.`);
    if (!/^\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?$/.test(values.version)) {
      throw new Error('A version is such as 1.2.3 or 1.2.3-rc.1.');
    }
    return {
      version: values.version,
      out:
        values.out === undefined ? join(root, 'release') : resolve(process.env.INIT_CWD ?? '.', values.out),
      formats: positionals.length > 0 ? [...new Set(positionals)] : Object.keys(FORMATS),
    };
  } catch (error) {
    return refuse(2, `${error.message}\n${USAGE}`);
  }
}

/** Renamed into place, so that no half of a package is ever there under its name. */
function deliver(file, out) {
  const target = join(out, basename(file));
  copyFileSync(file, `${target}.${process.pid}`);
  renameSync(`${target}.${process.pid}`, target);
  console.log(target);
}

async function buildAll({ version, out, formats }, work) {
  const runtime = inspectRuntime();
  mkdirSync(out, { recursive: true });
  const dist = join(work, 'dist');
  await buildInto(dist, version);
  const executable = await buildExecutable({ dist, work, version, runtime });
  const release = {
    name: manifest.name,
    // Both package managers sort a tilde before the release itself.
    version: version.replace('-', '~'),
    license: manifest.license,
    summary: "Pacemaker agents and an orchestrator for OVN's databases",
    description: [
      "Baton keeps OVN's Northbound and Southbound databases highly available under",
      'Pacemaker, and updates them one node at a time across any schema change.',
      'This package needs no Node.js. It starts, stops and enables no service.',
    ],
    runtime,
    executable,
    work,
    stage: (tree, places) => stageTree(tree, { dist, executable, name: manifest.name }, places),
  };
  const results = await Promise.allSettled(formats.map(async (name) => FORMATS[name].build(release)));
  for (const { value, reason } of results) {
    if (reason) throw reason;
    deliver(value, out);
  }
}

const request = readRequest();
for (const name of request.formats) {
  const [missing] = findMissing(FORMATS[name].needs);
  if (missing === undefined) continue;
  const others = request.formats.filter((other) => other !== name).join(' ') || 'executable';
  refuse(
    3,
    `The .${name} needs ${FORMATS[name].needs[missing]}, from Debian's package ${missing}. To go without: npm run package -- ${others}`,
  );
}

process.umask(0o022);
const work = mkdtempSync(join(tmpdir(), 'baton-package-'));
process.on('exit', () => rmSync(work, { recursive: true, force: true }));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
await buildAll(request, work).catch((error) => refuse(1, error.message));
