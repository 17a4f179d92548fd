import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';

test('the generated reference pages are current', async () => {
  const script = join(import.meta.dirname, '../../scripts/reference.mjs');
  const { stderr, exitCode } = await execa(process.execPath, [script, '--check'], { reject: false });
  expect({ stderr, exitCode }).toEqual({ stderr: '', exitCode: 0 });
});
