import { execa } from 'execa';
import { expect, test } from 'vitest';
import { identifyProcess, isRunning, killProcess } from '../../../orchestrator/lab/process-id';

test.runIf(process.platform === 'linux')('spares a process that only has the same pid', async () => {
  const child = execa('cat', { reject: false });
  const id = identifyProcess(child.pid!)!;
  killProcess({ pid: id.pid, startTime: '1' });
  child.stdin.end('still here');
  expect(await child).toMatchObject({ exitCode: 0, stdout: 'still here' });
  expect(isRunning(id)).toBe(false);
});

test.runIf(process.platform === 'linux')('kills the process that it identified', async () => {
  const child = execa('cat', { reject: false });
  killProcess(identifyProcess(child.pid!));
  expect((await child).signal).toBe('SIGKILL');
});
