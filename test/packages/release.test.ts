import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BATON_VERSION } from '../../agents/lib/system/version';
import { expectAgentRuns, NO_PROGRAMS } from './checks';
import { buildPackages, findFile, makeScratch } from './steps';

const scratch = makeScratch(afterAll);
const release = join(scratch, 'release');
const AGENTS = ['controller', 'ovndb-servers', 'ovsdb-set', 'raft-forwarder'];

const withoutNode = execa({ env: NO_PROGRAMS, extendEnv: false, cwd: scratch });
const output = async (program: string, ...words: string[]) => (await execa(program, words)).stdout;

beforeAll(() => buildPackages(release));

async function expectInstalled(root: string) {
  const baton = join(root, 'usr/bin/baton');
  expect((await withoutNode(baton, ['--version'])).stdout).toBe(BATON_VERSION);
  expect(readFileSync(join(root, 'etc/needrestart/conf.d/baton.conf'), 'utf8')).toContain('pacemaker');
  const launchers = join(root, 'usr/lib/ocf/resource.d/baton');
  expect(readdirSync(launchers).sort()).toEqual(AGENTS);
  for (const agent of AGENTS) {
    expect(readFileSync(join(launchers, agent), 'utf8')).toContain("\nnode=''\nprogram='/usr/bin/baton'\n");
    expect((await withoutNode(join(launchers, agent), ['meta-data'])).stdout).toBe(
      (await withoutNode(baton, [`agent:${agent}`, 'meta-data'])).stdout,
    );
  }
  for (const page of ['man1/baton.1', ...AGENTS.map((agent) => `man7/ocf_baton_${agent}.7`)]) {
    expect(String(gunzipSync(readFileSync(join(root, `usr/share/man/${page}.gz`))))).toMatch(/^\.TH /);
  }
  for (const [shell, file] of [
    ['bash', 'bash-completion/completions/baton'],
    ['fish', 'fish/vendor_completions.d/baton.fish'],
    ['zsh', join('zsh', readdirSync(join(root, 'usr/share/zsh'))[0]!, '_baton')],
  ] as const) {
    const { stdout } = await withoutNode(baton, ['completion', shell]);
    expect(readFileSync(join(root, 'usr/share', file), 'utf8')).toBe(`${stdout}\n`);
  }
}

test('the files have the names that other programs rely on', () => {
  expect(readdirSync(release).sort()).toEqual([
    'baton',
    expect.stringMatching(/^baton-ha-[\w.~]+-1\.\w+\.rpm$/),
    expect.stringMatching(/^baton-ha_[\w.~]+_\w+\.deb$/),
  ]);
});

test('the executable installs agents that outlive it, and does so only once', async () => {
  const [baton, ocf] = [join(scratch, 'downloaded'), join(scratch, 'ocf')];
  copyFileSync(join(release, 'baton'), baton);
  const install = async () =>
    JSON.parse((await withoutNode(baton, ['install-agents', '--ocf-root', ocf, '--json'])).stdout);
  expect(await install()).toMatchObject({ changed: true });
  expect(await install()).toMatchObject({ changed: false });
  rmSync(baton);
  await expectAgentRuns(ocf);

  rmSync(join(ocf, 'lib/baton/baton'));
  const agent = execa({ env: { OCF_RESOURCE_INSTANCE: `absent-${process.pid}` }, reject: false });
  const launcher = join(ocf, 'resource.d/baton/ovndb-servers');
  expect(await agent(launcher, ['start'])).toMatchObject({
    exitCode: 5,
    stderr: expect.stringContaining('is missing'),
  });
  expect((await agent(launcher, ['monitor'])).exitCode).toBe(7);
  expect((await agent(launcher, ['stop'])).exitCode).toBe(0);
});

test("the executable carries Node's licence, and says that the lab is not in it", async () => {
  const baton = join(release, 'baton');
  expect((await withoutNode(baton, ['licenses'])).stdout).toMatch(
    /^commander \d[^]*^Node\.js is licensed for use as follows/m,
  );
  const { exitCode, stderr } = await withoutNode(baton, ['demo'], { reject: false });
  expect({ exitCode, stderr }).toEqual({
    exitCode: 3,
    stderr: expect.stringContaining("Baton's npm package"),
  });
});

test('the .deb holds a working Baton, and no script that could touch a service', async () => {
  const [deb, root] = [findFile(release, '.deb'), join(scratch, 'deb')];
  await execa('dpkg-deb', ['--raw-extract', deb, root]);
  expect(readdirSync(join(root, 'DEBIAN')).sort()).toEqual(['conffiles', 'control', 'md5sums']);
  await execa('md5sum', ['--check', 'DEBIAN/md5sums'], { cwd: root });
  expect(await output('dpkg-deb', '--field', deb, 'Depends')).toMatch(/^libc6 \(>= 2\.\d+\)(, lib[^,]+)*$/);
  expect(await output('dpkg-deb', '--field', deb, 'Recommends')).toBe('');
  expect(statSync(root).mode & 0o777).toBe(0o755);
  expect(readFileSync(join(root, 'usr/share/doc/baton-ha/copyright'), 'utf8')).toContain(
    'Node.js is licensed',
  );
  await expectInstalled(root);
});

test('the .rpm holds the same', async () => {
  const [rpm, root] = [findFile(release, '.rpm'), join(scratch, 'rpm')];
  const query = (...words: string[]) =>
    output('rpm', '--dbpath', join(scratch, 'rpmdb'), '--query', '--package', ...words, rpm);
  expect(await query('--scripts')).toBe('');
  expect(await query('--requires')).toMatch(/^glibc >= 2\.\d+$/m);
  expect(await query('--licensefiles')).toBe('/usr/share/licenses/baton-ha/LICENSES.txt');
  mkdirSync(root);
  await execa('rpm2archive', ['-n', '-'], { stdin: { file: rpm }, buffer: { stdout: false } }).pipe('tar', [
    '-x',
    '-C',
    root,
  ]);
  await expectInstalled(root);
});

test.for([['msi'], ['--version', '1.0\nRequires: x'], ['--colour']])(
  '%j is refused at once',
  async (words) => {
    await expect(buildPackages(join(scratch, 'unused'), ...words)).rejects.toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('usage: npm run package'),
    });
  },
);
