import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { BATON_VERSION } from '../../agents/lib/system/version';
import { expectAgentRuns } from './checks';
import { CHECKOUT, installGlobally, makeScratch, pack } from './steps';

const scratch = makeScratch(afterAll);

function makePrefix(name: string) {
  mkdirSync(join(scratch, name));
  return join(scratch, name);
}

/** npm can exit 0 and leave a broken command, so it is run. */
async function expectWorking(baton: string, cwd: string) {
  expect((await execa(baton, ['--version'], { cwd })).stdout).toBe(BATON_VERSION);
  await execa(baton, ['install-agents', '--ocf-root', 'ocf'], { cwd });
  await expectAgentRuns(join(cwd, 'ocf'));
}

test('the tarball installs with no network and an empty cache, and has all that it must', async () => {
  const prefix = makePrefix('tarball');
  const baton = await installGlobally(
    prefix,
    await pack(prefix, CHECKOUT),
    '--offline',
    `--cache=${prefix}/cache`,
  );
  await expectWorking(baton, prefix);

  const installed = join(prefix, 'lib/node_modules/baton-ha');
  const { man } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
  expect(man).toEqual(readdirSync(join(installed, 'dist/man')).map((page) => `dist/man/${page}`));
  for (const file of ['LICENSE', 'docs/guide/install.md', 'playbooks/galaxy.yml']) {
    expect(existsSync(join(installed, file)), file).toBe(true);
  }
  const { stdout } = await execa(baton, ['licenses']);
  for (const library of ['commander', 'execa', 'zod']) expect(stdout).toMatch(RegExp(`^${library} \\d`, 'm'));
});

describe('from a git URL', () => {
  const repository = join(scratch, 'repository');
  const url = `git+file://${repository}`;

  // The working tree as it is, whether or not it has been committed.
  beforeAll(async () => {
    const unwanted = ['.git', 'node_modules', 'dist', 'release'];
    cpSync(CHECKOUT, repository, { recursive: true, filter: (path) => !unwanted.includes(basename(path)) });
    const git = execa({ cwd: repository, env: { GIT_CONFIG_GLOBAL: '/dev/null' } });
    await git('git', ['init', '--quiet']);
    await git('git', ['add', '--all']);
    await git('git', ['-c', 'user.name=test', '-c', 'user.email=test@invalid', 'commit', '--message=Test']);
  });

  test('npm pack gives a tarball that works', async () => {
    const prefix = makePrefix('packed');
    await expectWorking(await installGlobally(prefix, await pack(prefix, url)), prefix);
  });

  test('npm install --global --install-links works', async () => {
    const prefix = makePrefix('linked');
    await expectWorking(await installGlobally(prefix, '--install-links', url), prefix);
  });

  test('plain npm install --global is refused, since it would leave a broken command', async () => {
    const prefix = makePrefix('plain');
    await expect(installGlobally(prefix, url)).rejects.toThrow('add --install-links');
    expect(existsSync(join(prefix, 'bin/baton'))).toBe(false);
  });
});
