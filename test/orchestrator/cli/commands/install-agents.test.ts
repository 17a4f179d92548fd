import { appendFileSync, chmodSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { AgentsResult } from '../../../../schemas/deployment';

const BATON = join(import.meta.dirname, '../../../../dist/baton.cjs');

test('install-agents says whether it changed anything, and a dry run changes nothing', async () => {
  const root = mkdtempSync(join(tmpdir(), 'baton-test-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const changes = async (...options: string[]) => {
    const words = [BATON, 'install-agents', '--ocf-root', root, '--json', ...options];
    return AgentsResult.parse(JSON.parse((await execa(process.execPath, words)).stdout)).changed;
  };
  const launcher = join(root, 'resource.d/baton/ovndb-servers');

  expect(await changes('--dry-run')).toBe(true);
  expect(readdirSync(root)).toEqual([]);
  expect([await changes(), await changes()]).toEqual([true, false]);
  chmodSync(launcher, 0o644);
  expect([await changes(), await changes()]).toEqual([true, false]);
  appendFileSync(launcher, '#');
  expect([await changes(), await changes('--dry-run')]).toEqual([true, false]);
});
