import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { findShippedFolder } from '../../orchestrator/core/shipped';
import { CHECKOUT, installGlobally, makeScratch, pack } from '../packages/steps';

const demo = (...words: string[]) =>
  execa(process.execPath, [join(findShippedFolder(), 'baton.cjs'), 'demo', ...words], {
    reject: false,
    all: true,
  });

test('installed from the tarball, the demo crosses a breaking schema change with nothing lost', async () => {
  const cwd = makeScratch(onTestFinished);
  const baton = await installGlobally(cwd, await pack(cwd, CHECKOUT, '--ignore-scripts'), '--offline');
  const { exitCode, all } = await execa(baton, ['demo'], { cwd, reject: false, all: true });
  expect(exitCode, all).toBe(0);
  expect(Number(/Acknowledged writes +(\d+)/.exec(all)?.[1])).toBeGreaterThan(160);
  expect(all).toMatch(/Lost writes +0\n/);
  expect(all).toMatch(/Members' contents +all equal/);
  expect(all).toContain('name=after-the-update');
});

test('the same update leaves the stock agent with one master and two members stopped', async () => {
  const { exitCode, all } = await demo('--stock');
  expect(exitCode, all).toBe(1);
  expect(all).toMatch(/Promoted: \[ n\d \]\s+\* Stopped: \[ n\d n\d \]/);
  expect(all).toContain('The cluster has not converged.');
});

test('a folder without schemas is refused before any lab starts', async () => {
  const { exitCode, stdout, stderr } = await demo('--to', import.meta.dirname);
  expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: '' });
  expect(stderr).toContain('ovn-nb.ovsschema');
});
