import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, vi } from 'vitest';
import { joinWords } from '../../../../orchestrator/core/decide/shell-words';

export const BATON_FILE = join(import.meta.dirname, '../../../../dist/baton.cjs');
/** The built command, for a shell's command line. */
export const BATON = joinWords([process.execPath, BATON_FILE]);

export const hasProgram = (name) =>
  (process.env.PATH ?? '').split(':').some((folder) => existsSync(join(folder, name)));

/** Other systems' `script` takes other options. */
export const HAS_PTY = process.platform === 'linux' && hasProgram('script');

/** Runs a program until the test ends, and follows what it prints. */
export function follow(argv: [string, ...string[]], env = {}) {
  const child = execa(argv[0], argv.slice(1), {
    env: { TERM: 'xterm', SHELL: '/bin/sh', NO_COLOR: undefined, FORCE_COLOR: undefined, ...env },
    reject: false,
    stripFinalNewline: false,
  });
  onTestFinished(() => void child.kill());
  let unread = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => (unread += text));
  return {
    child,
    type: (keys: string) => child.stdin.write(keys),
    /** Waits for this text, and gives all that came up to its end since the last call. */
    async sees(text: string) {
      await vi.waitFor(() => expect(unread).toContain(text), { timeout: 40_000, interval: 20 });
      const seen = unread.slice(0, unread.indexOf(text) + text.length);
      unread = unread.slice(seen.length);
      return seen;
    },
  };
}

/** On a real pseudo-terminal, with keys to type. */
export const onTerminal = (line: string, env = {}) =>
  follow(['script', '--quiet', '--return', '--command', `stty rows 40 cols 200; ${line}`, '/dev/null'], env);
