// npm runs this after `npm ci`, before `npm pack`, and in its own clone when it installs from a git URL.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');

// Without --install-links, npm links the command to its own clone, deletes the clone and exits 0.
const {
  _PACOTE_NO_PREPARE_: inClone,
  npm_config_global: global,
  npm_config_install_links: copies,
} = process.env;
if (inClone && global === 'true' && copies !== 'true') {
  console.error(
    'To install Baton globally from a git URL, add --install-links, or `npm pack` the URL first.',
  );
  process.exit(1);
}

// A global install passes its settings on to the install in the clone, which then fetches no tools.
if (!existsSync(join(root, 'node_modules/esbuild'))) {
  const npm = process.env.npm_execpath ? [process.execPath, process.env.npm_execpath] : ['npm'];
  const settings = ['--global=false', '--location=project', `--prefix=${root}`, '--dry-run=false'];
  const words = ['ci', ...settings, '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  // Not on standard output, where `npm pack` names its tarball.
  const { status } = spawnSync(npm[0], [...npm.slice(1), ...words], { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}
await import('./build.mjs');
