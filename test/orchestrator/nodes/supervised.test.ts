import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { askSupervised, runSupervised, superviseCommand } from '../../../orchestrator/nodes/supervised';
import { joinForLogin } from '../../../orchestrator/core/decide/shell-words';
import { SHELLS } from '../shells';

/** Through a shell, as sshd would start it. */
async function run(command: string, { timeout = 30_000, abortOn = '', lock = '' } = {}) {
  const controller = new AbortController();
  let output = '';
  const write = (chunk: Buffer) => {
    output += chunk.toString();
    if (abortOn && output.includes(abortOn)) controller.abort();
  };
  const argv = ['sh', '-c', joinForLogin(superviseCommand(timeout, lock))];
  const outcome = await runSupervised(argv, { command, timeout, signal: controller.signal, write });
  return { outcome, output };
}

function isAlive(pid: string): boolean {
  return existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
}

describe.skipIf(process.platform !== 'linux')('the supervisor (needs Linux)', () => {
  test('begins nothing once the signal is aborted', async () => {
    const remote = { command: 'exit 7', timeout: 5000, signal: AbortSignal.abort(), write: () => undefined };
    expect(await runSupervised(superviseCommand(5000), remote)).toEqual({
      kind: 'interrupted',
      confirmed: true,
    });
  });

  test('runs any text as typed, and passes on its exit code', async () => {
    expect(await run(`echo "it's" '$HOME' \\\n é\nexit 7`)).toEqual({
      outcome: { kind: 'failed', why: 'exit 7', exitCode: 7 },
      output: "it's $HOME é\n",
    });
  });

  test('a command that reads stdin gets nothing, and goes on', async () => {
    expect(await run('cat\necho after')).toEqual({ outcome: { kind: 'succeeded' }, output: 'after\n' });
  });

  test('the command is in no argument list, nor in the environment of what it starts', async () => {
    const { output } = await run('cat /proc/$$/cmdline /proc/$PPID/cmdline; env # hunter2');
    expect(output).toContain('baton-update');
    expect(output).not.toContain('hunter2');
  });

  test('a timeout ends all that the command started, in any process group, even if it ignores TERM', async () => {
    const command = `(trap '' TERM; exec sleep 50) & echo $!; timeout 50 sleep 50 & echo $!; echo $$; wait`;
    const { outcome, output } = await run(command, { timeout: 1000 });
    expect(outcome).toEqual({ kind: 'timed-out', confirmed: true });
    const pids = output.trim().split('\n');
    expect(pids).toHaveLength(3);
    await expect.poll(() => pids.filter(isAlive)).toEqual([]);
  });

  test('a command waits for an earlier one on its node, and not for a daemon which that one left', async () => {
    const lock = mkdtempSync(join(tmpdir(), 'baton-test-'));
    onTestFinished(() => rmSync(lock, { recursive: true }));
    const daemon = `(while [ -d ${lock} ]; do sleep 0.1; done) >/dev/null 2>&1 &`;
    const first = run(`cd ${lock}; ${daemon} touch begun; until [ -e go ]; do sleep 0.05; done`, { lock });
    await expect.poll(() => existsSync(join(lock, 'begun')), { timeout: 30_000 }).toBe(true);
    expect(await run('echo too early', { lock, timeout: 1000 })).toEqual({
      outcome: { kind: 'timed-out', confirmed: true },
      output: '',
    });
    const second = run('echo now', { lock });
    writeFileSync(join(lock, 'go'), '');
    expect(await Promise.all([first, second])).toMatchObject([
      { outcome: { kind: 'succeeded' } },
      { output: 'now\n' },
    ]);
  });

  test('an interruption lets the command clean up', async () => {
    const { outcome, output } = await run(`trap 'echo bye; exit 1' TERM; sleep 50 & echo ready; wait`, {
      abortOn: 'ready',
    });
    expect(outcome).toEqual({ kind: 'interrupted', confirmed: true });
    expect(output).toContain('bye');
  });
});

describe.skipIf(process.platform !== 'linux')('a question to a node (needs Linux)', () => {
  const ask = (script: string, { shell = 'sh', login = (line: string) => line, timeout = 30_000 } = {}) =>
    askSupervised([shell, '-c', login(joinForLogin(superviseCommand(timeout)))], script, timeout);

  test.each(SHELLS)('is answered under the login shell %s', async (shell) => {
    expect(await ask(`echo 'a!b\\\\'\necho "it's"`, { shell })).toEqual({ said: "a!b\\\\\nit's" });
    expect(await ask('exit 3', { shell })).toEqual({ error: 'exit 3', exitCode: 3, began: true });
  });

  test('has a long answer whole, whatever the login and the standard error say', async () => {
    const login = (line: string) => `printf Welcome; ${line}; echo Goodbye`;
    const script = 'for i in 1 2 3; do yes é | head -n 100000; echo noise >&2; done';
    expect(await ask(script, { login })).toEqual({ said: 'é\n'.repeat(300_000).trimEnd() });
  });

  test('fails on an answer without end', async () => {
    expect(await ask('yes')).toEqual({ error: 'its answer is longer than 8 MiB', began: true });
  });

  test('fails with the last lines and the status of its script', async () => {
    expect(await ask('echo half; seq 50000 >&2; exit 4')).toEqual({
      error: '49996; 49997; 49998; 49999; 50000 (exit 4)',
      exitCode: 4,
      began: true,
    });
  });

  test('fails with the last lines of a script that hangs', async () => {
    expect(await ask('echo waiting >&2; sleep 50', { timeout: 3000 })).toMatchObject({
      error: expect.stringMatching(/^waiting.* \(it did not answer in time\)$/),
    });
  });

  test('fails if the login runs something else', async () => {
    expect(await ask('true', { login: () => 'echo Log in as admin' })).toEqual({
      error: 'Log in as admin (exit 0, with no answer)',
      began: false,
    });
  });
});
