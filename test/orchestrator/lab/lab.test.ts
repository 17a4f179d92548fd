import { afterEach, expect, test, vi } from 'vitest';
import { Exit } from '../../../orchestrator/core/exit';
import { Lab } from '../../../orchestrator/lab/lab';

afterEach(() => vi.unstubAllGlobals());

test.each([
  ...['', '../x', 'a b', '-x', 'A', 'x\n', 'x'.repeat(33)].map((name) => [{ name }, "a lab's name"] as const),
  ...[0, 10, 2.5, NaN].map((nodes) => [{ nodes }, '1 to 9 nodes'] as const),
  [{ schemas: import.meta.dirname }, 'ovn-nb.ovsschema'] as const,
  ...['', '/no/such/folder', import.meta.filename, import.meta.dirname].flatMap((folder) =>
    [{ system: folder }, { nextSystem: folder }].map((options) => [options, 'is no system'] as const),
  ),
])('refuses %j', async (options, words) => {
  await expect(Lab.up(options)).rejects.toMatchObject({
    exit: Exit.usage,
    message: expect.stringContaining(words),
  });
});

test.each([
  [{ platform: 'darwin' }, 'Linux namespaces, and this is darwin'],
  [{ platform: 'linux', geteuid: () => 1000 }, 'needs root'],
])('says why it cannot run on %j', async (host, words) => {
  vi.stubGlobal('process', { ...process, ...host });
  await expect(Lab.up()).rejects.toMatchObject({
    exit: Exit.refused,
    message: expect.stringContaining(words),
  });
});
