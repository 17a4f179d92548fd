// Bundles each program on its own, so that an agent never loads the command line's libraries.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';

/** Imports `FILE?raw` as text, as Vite does under the tests. */
const rawText = {
  name: 'raw-text',
  setup(bundler) {
    bundler.onLoad({ filter: /\.sh$/ }, ({ path, suffix }) =>
      suffix === '?raw' ? { contents: readFileSync(path), loader: 'text' } : undefined,
    );
  },
};

const { outputFiles } = await build({
  absWorkingDir: join(import.meta.dirname, '..'),
  entryPoints: [
    { out: 'baton', in: 'orchestrator/main.ts' },
    { out: 'agents/ovndb-servers', in: 'agents/bin/ovndb-servers.ts' },
    { out: 'lab/hub', in: 'orchestrator/lab/bin/hub.ts' },
    { out: 'lab/fence', in: 'orchestrator/lab/bin/fence.ts' },
    { out: 'lab/ledger', in: 'orchestrator/lab/bin/ledger.ts' },
    { out: 'lab/keeper', in: 'orchestrator/lab/keeper.sh' },
    { out: 'lab/boot', in: 'orchestrator/lab/node/boot.sh' },
    { out: 'lab/systemctl', in: 'orchestrator/lab/node/systemctl.sh' },
  ],
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  banner: { js: '#!/usr/bin/env node' },
  loader: { '.sh': 'copy' },
  plugins: [rawText],
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  minifyWhitespace: true,
  minifySyntax: true,
  write: false,
});

// Renamed into place: a lab that is starting never copies half a bundle.
for (const { path, contents } of outputFiles) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, contents, { mode: 0o755 });
  renameSync(`${path}.${process.pid}`, path);
}
