// Runs shellcheck on every shell script of the project.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

const scripts = ['agents', 'orchestrator', 'scripts', 'test'].flatMap((folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith('.sh'))
    .map((name) => join(folder, name)),
);
const { status, error } = spawnSync('shellcheck', ['.ci/run', ...scripts], { stdio: 'inherit' });
if (error) console.error(`Cannot run shellcheck: ${error.message}`);
process.exit(status ?? 1);
