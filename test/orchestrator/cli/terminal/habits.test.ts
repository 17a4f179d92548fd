import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { buildCib, HAS_PACEMAKER, useCib } from '../../cib-file';
import { BATON, BATON_FILE, HAS_PTY, onTerminal } from './pty';

const baton = (words: readonly string[], { env = {}, node = [] as string[] } = {}) =>
  execa(process.execPath, [...node, BATON_FILE, ...words], {
    env: { BATON_DEBUG: '', ...env },
    reject: false,
  });

test.for([
  [['statsu'], 'Did you mean status?'],
  [['member', 'resed', 'n1'], 'Did you mean reseed?'],
  [['status', '--wacth'], 'Did you mean --watch?'],
  [['completion', 'csh'], 'Allowed choices are bash, zsh, fish'],
  [['\x1b[2Jx'], "unknown command ' [2Jx'"],
  [[], 'Usage: baton'],
] as const)('%j is wrong usage, and says: %s', async ([words, advice]) => {
  expect(await baton(words)).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringContaining(advice),
  });
});

test('an error is one tame line, and BATON_DEBUG adds its stack', async () => {
  const env = { CIB_file: '/nonexistent/\x1b]0;title\x07\x9b.xml' };
  const plain = await baton(['status'], { env });
  expect(plain.exitCode).toBe(1);
  expect(plain.stderr).toMatch(/^baton: cannot read CIB_file \P{Cc}*$/u);
  const { stderr } = await baton(['status'], { env: { ...env, BATON_DEBUG: '1' } });
  expect(stderr).toMatch(/\n +at [^]*Caused by:\nError: ENOENT/);
  expect(stderr.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
});

test.for([
  ['an uncaught exception', 'throw new Error("out\\x1bof turn")'],
  ['an unhandled rejection', 'Promise.reject(new Error("out\\x1bof turn"))'],
  ['a rejection that is no error', 'Promise.reject("out\\x1bof turn")'],
] as const)('%s is one tame line too', async ([, fault]) => {
  const late = `process.once('beforeExit', () => { ${fault} })`;
  const node = ['--import', `data:text/javascript,${encodeURIComponent(late)}`];
  expect(await baton(['--version'], { node })).toMatchObject({ exitCode: 1, stderr: 'baton: out of turn' });
});

describe.skipIf(!HAS_PACEMAKER || !HAS_PTY)("a question (needs Pacemaker's tools and script)", () => {
  const SETUP = `${BATON} setup --master-ip 192.0.2.10 --no-vip`;
  const env = { OCF_ROOT: '' };
  beforeAll(async () => {
    env.OCF_ROOT = mkdtempSync(join(tmpdir(), 'baton-ocf-'));
    await baton(['install-agents'], { env });
    return () => rmSync(env.OCF_ROOT, { recursive: true });
  });

  test.for([
    ['y\n', 0],
    ['\n', 3],
    ['\x03', 3],
  ] as const)('is asked on a terminal, where %j exits %i', async ([keys, exitCode]) => {
    const file = useCib(buildCib());
    const run = onTerminal(`exec ${SETUP}`, env);
    await run.sees('[y/N]');
    run.type(keys);
    expect((await run.child).exitCode).toBe(exitCode);
    expect(readFileSync(file, 'utf8').includes('ovndb_servers')).toBe(exitCode === 0);
  });

  test.for([`echo y | ${SETUP}`, `${SETUP} 2>&1 | cat`])('is not asked in a pipe: %#', async (line) => {
    const file = useCib(buildCib());
    const { stdout } = await onTerminal(line, env).child;
    expect(stdout).toContain('there is no terminal to ask on, so pass --yes');
    expect(stdout).not.toContain('[y/N]');
    expect(stdout).not.toContain('\x1b');
    expect(readFileSync(file, 'utf8')).not.toContain('ovndb_servers');
  });
});
