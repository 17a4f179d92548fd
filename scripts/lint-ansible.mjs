// Builds and installs the collection as a site would, and checks it. Nothing is fetched.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, parse as parsePath } from 'node:path';
import { parse } from 'yaml';

const root = join(import.meta.dirname, '..');
const source = join(root, 'playbooks');
const scratch = mkdtempSync(join(tmpdir(), 'baton-ansible-'));
const env = {
  ...process.env,
  // Ansible refuses to start in any other encoding.
  LC_ALL: 'C.UTF-8',
  ANSIBLE_HOME: scratch,
  ANSIBLE_COLLECTIONS_PATH: join(scratch, 'collections'),
  XDG_CACHE_HOME: scratch,
};

/** With pipes of its own, since Ansible refuses one that does not block. */
function run(program, words, cwd = root) {
  const { status, error, stdout, stderr } = spawnSync(program, words, { cwd, env, encoding: 'utf8' });
  if (error)
    throw new Error(`Cannot run ${program}, which is in ansible-core or ansible-lint: ${error.message}`);
  if (status !== 0) throw new Error(`${stdout}${stderr}${program} ${words.join(' ')} failed.`);
  return { stdout, stderr };
}

function checkManual(type, folder) {
  const names = readdirSync(folder).map((file) => `baton.ha.${parsePath(file).name}`);
  const { stdout, stderr } = run('ansible-doc', ['--type', type, ...names]);
  const missing = names.filter((name) => !stdout.toLowerCase().includes(name));
  if (missing.length > 0) throw new Error(`${stderr}ansible-doc shows nothing for ${missing.join(', ')}.`);
}

try {
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  if (parse(readFileSync(join(source, 'galaxy.yml'), 'utf8')).version !== version) {
    throw new Error(`playbooks/galaxy.yml must have the version of package.json, ${version}.`);
  }
  run('ansible-galaxy', ['collection', 'build', 'playbooks', '--output-path', scratch]);
  run('ansible-galaxy', ['collection', 'install', '--offline', join(scratch, `baton-ha-${version}.tar.gz`)]);

  const installed = join(env.ANSIBLE_COLLECTIONS_PATH, 'ansible_collections/baton/ha');
  checkManual('module', join(installed, 'plugins/modules'));
  checkManual('role', join(installed, 'roles'));
  const { stderr } = run('ansible-lint', ['--offline', '--nocolor'], source);
  console.log(stderr.trim());
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
