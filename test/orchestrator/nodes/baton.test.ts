import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod/mini';
import { Exit } from '../../../orchestrator/core/exit';
import { callGateway, callNode } from '../../../orchestrator/nodes/baton';
import { askSupervised, superviseCommand } from '../../../orchestrator/nodes/supervised';

const answer = z.object({ good: z.boolean() });

/** Puts a script on the PATH as `baton`. Gives what reads the words that it was called with. */
function useBaton(script: string) {
  const folder = mkdtempSync(join(tmpdir(), 'baton-'));
  writeFileSync(join(folder, 'baton'), `#!/bin/sh\nprintf '%s\\n' "$@" >"$0.words"\n${script}\n`, {
    mode: 0o755,
  });
  vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  return () => readFileSync(join(folder, 'baton.words'), 'utf8').trimEnd().split('\n');
}

// The words and the answers below are those of the first release, which the other node may still run.

describe('a public command', () => {
  const options = { resource: 'ovn', deep: true, sudo: false, location: undefined };
  const call = () =>
    callGateway({ command: ['snapshot', 'verify'], options, operands: ['--odd name'], answer });

  test('gets its options by name, and its operands as text', async () => {
    const readWords = useBaton(`echo '{"good":true}'`);
    expect(await call()).toEqual({ good: true });
    expect(readWords().join('|')).toBe(
      'snapshot|verify|--resource=ovn|--deep|--json|--no-config|--|--odd name',
    );
  });

  test('may answer with bad news and an exit code', async () => {
    useBaton(`echo '{"good":false}'; exit 1`);
    expect(await call()).toEqual({ good: false });
  });

  test.for([
    [`echo '{"outcome":"refused","code":"no-room","why":"full"}'; exit 3`, { reason: { code: 'no-room' } }],
    [
      `echo 'baton: nothing was changed: full [no-room]' >&2; exit 3`,
      { reason: { code: 'no-room', why: 'full' } },
    ],
    [
      `echo '{"outcome":"failed","code":"usage","why":"no such"}'; exit 2`,
      { exit: Exit.usage, message: 'no such' },
    ],
    [`echo '{"fine":1}'`, { message: expect.stringContaining('use the same version on both') }],
  ] as const)('fails here as it did there: %s', async ([script, expected]) => {
    useBaton(script);
    await expect(call()).rejects.toMatchObject(expected);
  });
});

describe.skipIf(process.platform !== 'linux')('a hidden command (needs Linux)', () => {
  const nodes = {
    ask: (_: string, script: string) => askSupervised(superviseCommand(30_000), script, 30_000),
  };
  const call = () =>
    callNode(nodes, 'n1', { command: 'adopt-node', request: { name: "it's $é" }, answer, timeout: 30_000 });

  test.for([`echo noise; echo 'baton-answer:{"good":true}baton-answer:'`, `echo '{"good":true}'`])(
    'gets its request as one word, and answers with or without marks: %s',
    async (script) => {
      const readWords = useBaton(script);
      expect(await call()).toEqual({ value: { good: true } });
      expect(readWords()).toEqual(['adopt-node', String.raw`{"name":"it's $\u00e9"}`]);
    },
  );

  test.for([
    [`echo "error: unknown command 'adopt-node'" >&2; exit 2`, true],
    ['exit 127', true],
    ['exit 1', false],
  ] as const)('tells a baton that lacks it from one that failed: %s', async ([script, missing]) => {
    useBaton(script);
    expect(await call()).toMatchObject({ began: true, missing });
  });
});
