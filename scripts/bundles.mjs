// Bundles each program on its own, so that an agent never loads the command line's libraries.
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, relative } from 'node:path';
import { compileFunction } from 'node:vm';
import { build } from 'esbuild';
import { withCodeCache } from './code-cache.mjs';
import { formatLicenses } from './licenses.mjs';

export const root = join(import.meta.dirname, '..');
export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

const PROGRAMS = [
  { out: 'baton', in: 'orchestrator/cli/main.ts' },
  ...readdirSync(join(root, 'agents/bin')).map((file) => ({
    out: `agents/${basename(file, '.ts')}`,
    in: `agents/bin/${file}`,
  })),
  { out: 'lab/hub', in: 'orchestrator/lab/bin/hub.ts' },
  { out: 'lab/fence', in: 'orchestrator/lab/bin/fence.ts' },
  { out: 'lab/ledger', in: 'orchestrator/lab/bin/ledger.ts' },
  { out: 'lab/keeper', in: 'orchestrator/lab/keeper.sh' },
  { out: 'lab/boot', in: 'orchestrator/lab/node/boot.sh' },
  { out: 'lab/boot-server', in: 'orchestrator/lab/node/boot-server.sh' },
  { out: 'lab/systemctl', in: 'orchestrator/lab/node/systemctl.sh' },
];

/** Imports `FILE?raw` as text, as Vite does under the tests, and package.json as its version alone. */
const imports = (version) => ({
  name: 'imports',
  setup(bundler) {
    bundler.onLoad({ filter: /\.sh$/ }, ({ path, suffix }) =>
      suffix === '?raw' ? { contents: readFileSync(path), loader: 'text' } : undefined,
    );
    bundler.onLoad({ filter: /package\.json$/ }, ({ path }) =>
      dirname(path) === root ? { contents: JSON.stringify({ version }), loader: 'json' } : undefined,
    );
  },
});

function bundle(version, options) {
  return build({
    absWorkingDir: root,
    plugins: [imports(version)],
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    // Code that runs as a vm.Script, as the cached and the self-contained programs do, cannot call import().
    supported: { 'dynamic-import': false },
    minifyWhitespace: true,
    minifySyntax: true,
    write: false,
    ...options,
  });
}

/** One source file, with all that it imports, as text. */
export async function bundleText(source, version) {
  return (await bundle(version, { entryPoints: [source] })).outputFiles[0].text;
}

/** Runs one source file, and gives its exports. */
export async function loadSource(source, version) {
  const text = await bundleText(source, version);
  const module = { exports: {} };
  compileFunction(text, ['require', 'module'])(createRequire(import.meta.url), module);
  return module.exports;
}

async function generateFiles(version) {
  const generator = await loadSource('orchestrator/cli/generated.ts', version);
  const now = new Date(Number(process.env.SOURCE_DATE_EPOCH) * 1000 || Date.now());
  return generator.generateFiles(now.toISOString().slice(0, 10));
}

/** Renamed into place: a lab that is starting never copies half a bundle. */
function place(path, contents, mode) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, contents, { mode });
  renameSync(`${path}.${process.pid}`, path);
}

/** The self-contained executable has compiled code of its own, and so needs no `codeCache`. */
export async function buildInto(outdir, version, { codeCache = false } = {}) {
  const [{ outputFiles, metafile }, generated] = await Promise.all([
    bundle(version, {
      entryPoints: PROGRAMS,
      outdir,
      outExtension: { '.js': '.cjs' },
      banner: { js: '#!/usr/bin/env node' },
      loader: { '.sh': 'copy' },
      metafile: true,
    }),
    generateFiles(version),
  ]);
  for (const { path, text } of outputFiles) {
    const cached = codeCache && !relative(outdir, path).startsWith('lab/');
    place(path, cached ? withCodeCache(text) : text, 0o755);
  }
  for (const [path, text] of generated) place(join(outdir, path), text, 0o644);
  place(join(outdir, 'LICENSES.txt'), formatLicenses(root, Object.keys(metafile.inputs)), 0o644);
}
