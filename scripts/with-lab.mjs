// with-lab.mjs MODE [ARGUMENT…]: installs what MODE needs, builds, and runs it.
// It runs before `npm ci`, so it imports nothing but Node's own modules.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { findMissing, installPackages } from './debian-packages.mjs';

const root = join(import.meta.dirname, '..');
const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), 'utf8'));
const vitest = (...projects) => [
  join(root, 'node_modules/vitest/vitest.mjs'),
  'run',
  ...projects.map((project) => `--project=${project}`),
];

/** Each Debian package, with a program or file that shows it is there. */
const FOR_LAB = readJson('orchestrator/lab/packages.json');
const FOR_TESTS = { ...FOR_LAB, 'libxml2-utils': 'xmllint' };
const WITH_ANSIBLE = { ...FOR_TESTS, 'ansible-core': 'ansible-playbook', 'ansible-lint': 'ansible-lint' };

const FOR_CHASSIS = {
  'ovn-host': 'ovn-controller',
  'openvswitch-switch': 'ovs-vsctl',
  'iputils-ping': 'ping',
};
const WITH_SERVERS = {
  ...WITH_ANSIBLE,
  ...FOR_CHASSIS,
  debootstrap: 'debootstrap',
  'systemd-container': 'systemd-nspawn',
};

const FOR_LONG = {
  ...WITH_SERVERS,
  haproxy: 'haproxy',
  openssl: 'openssl',
  'ovn-ic-db': '/usr/share/ovn/ovn-ic-nb.ovsschema',
  podman: 'podman',
  rpm: 'rpmbuild',
  fish: 'fish',
  tcsh: 'tcsh',
  zsh: 'zsh',
};

const FOR_PACKAGES = { dpkg: 'dpkg-deb', git: 'git', rpm: 'rpmbuild' };
/** The unit tests use these where they are there. */
const FOR_TERMINAL = { bsdutils: 'script', fish: 'fish', 'groff-base': 'groff', tcsh: 'tcsh', zsh: 'zsh' };

const MODES = {
  demo: { packages: FOR_LAB, run: [join(root, 'dist/baton.cjs'), 'demo'] },
  test: { packages: WITH_SERVERS, servers: true, run: vitest('unit', 'cluster') },
  'test:matrix': { packages: FOR_TESTS, run: vitest('matrix') },
  'test:faults': { packages: FOR_TESTS, run: vitest('faults') },
  'test:chaos': { packages: FOR_TESTS, run: vitest('chaos') },
  'test:long': { packages: FOR_LONG, optional: 'scripts/debian-system.mjs', run: vitest('long') },
  'test:servers': { packages: WITH_SERVERS, servers: true, run: vitest('servers') },
  bench: { packages: FOR_LAB, run: [join(root, 'scripts/bench.mjs')] },
  'test:packages': { packages: FOR_PACKAGES, asUser: true, run: vitest('packages') },
  'test:unit': { run: vitest('unit') },
  install: { packages: { ...WITH_SERVERS, ...FOR_PACKAGES, ...FOR_TERMINAL, shellcheck: 'shellcheck' } },
};
const PREPARED = '--prepared';

function refuse(code, message) {
  console.error(message);
  process.exit(code);
}

/** Exits as the program does, unless it succeeds. */
function run(program, words, cwd = root) {
  const { status, signal, error } = spawnSync(program, words, { cwd, stdio: 'inherit' });
  if (error) refuse(1, `Cannot run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 128 + constants.signals[signal]);
}

function lacksDependencies() {
  return Object.entries(readJson('package.json').devDependencies).some(([name, version]) => {
    const manifest = ['node_modules', name, 'package.json'];
    return !existsSync(join(root, ...manifest)) || readJson(...manifest).version !== version;
  });
}

function checkHost(missing, needsSudo) {
  const instead = '`npm run test:unit` needs neither Linux nor root.';
  if (process.platform !== 'linux') {
    refuse(3, `The lab is made of Linux namespaces, and this is ${process.platform}. ${instead}`);
  }
  if (needsSudo && findMissing({ sudo: 'sudo' }).length > 0) {
    refuse(3, `The lab needs root, for namespaces and mounts, and there is no sudo here. ${instead}`);
  }
  if (missing.length > 0 && findMissing({ apt: 'apt-get' }).length > 0) {
    refuse(3, `There is no apt-get here. Install this system's equivalents of: ${missing.join(' ')}`);
  }
}

/** As the calling user, who thus still owns node_modules/ and dist/ afterwards. */
function prepare(missing, needsSudo) {
  const lacking = lacksDependencies();
  if (lacking) console.log("Will install this project's npm dependencies (npm ci).");
  if (missing.length > 0) {
    console.log(`Will install these Debian packages, and what they depend on: ${missing.join(' ')}`);
    console.log('Their cluster, OVN and ssh services will be neither started nor left enabled.');
  }
  if (needsSudo) console.log('Will use sudo: the lab needs root, for namespaces and mounts.');
  if (lacking) {
    const npm = process.env.npm_execpath ? [process.execPath, process.env.npm_execpath] : ['npm'];
    run(npm[0], [...npm.slice(1), 'ci', '--loglevel=warn', '--include=dev', '--no-audit', '--no-fund']);
  }
  run(process.execPath, [join(root, 'scripts/build.mjs')]);
  for (const cache of ['.vite', '.vite-temp'])
    mkdirSync(join(root, 'node_modules', cache), { recursive: true });
}

const prepared = process.argv[2] === PREPARED;
const [name = '', ...words] = process.argv.slice(prepared ? 3 : 2);
if (!Object.hasOwn(MODES, name)) refuse(2, `usage: with-lab.mjs ${Object.keys(MODES).join('|')} [ARGUMENT…]`);
const mode = MODES[name];
const missing = findMissing(mode.packages ?? {});
const needsRoot = mode.run && !mode.asUser ? mode.packages !== undefined : missing.length > 0;
const needsSudo = needsRoot && process.geteuid?.() !== 0;
// Folders on the demo's command line are relative to where npm was called.
const cwd = name === 'demo' ? (!prepared && process.env.INIT_CWD) || process.cwd() : root;

if (needsRoot) checkHost(missing, needsSudo);
if (!prepared) prepare(missing, needsSudo);
if (needsSudo) {
  // sudo resets PATH, which is how tests find a Node.js that nvm installed.
  const again = [process.execPath, import.meta.filename, PREPARED, name, ...words];
  const system = process.env.BATON_LAB_SYSTEM ? [`BATON_LAB_SYSTEM=${process.env.BATON_LAB_SYSTEM}`] : [];
  run('sudo', ['env', `PATH=${process.env.PATH}:/usr/sbin:/sbin`, ...system, ...again], cwd);
} else {
  try {
    installPackages(missing);
  } catch (error) {
    refuse(1, error.message);
  }
  if (mode.servers) run(process.execPath, [join(root, 'scripts/debian-system.mjs'), 'server']);
  // If this fails, the tests that need it are skipped by name.
  if (mode.optional) spawnSync(process.execPath, [join(root, mode.optional)], { cwd, stdio: 'inherit' });
  if (mode.run) run(process.execPath, [...mode.run, ...words], cwd);
}
