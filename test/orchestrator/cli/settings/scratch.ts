import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A baton.yaml in a folder of its own, for one test. */
export function writeSettings(text: string) {
  const folder = mkdtempSync(join(tmpdir(), 'baton-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'baton.yaml');
  writeFileSync(file, text, { mode: 0o644 });
  return { folder, file };
}
