import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { joinForLogin, joinWords } from '../../../../orchestrator/core/decide/shell-words';
import { spellMend } from '../../../../orchestrator/inspect/doctor/spell-mend';
import { buildCallLine } from '../../../../orchestrator/nodes/framing';
import { SHELLS } from '../../shells';

const WORDS = [
  ...['plain=1', '', 'two words', "it's", '$(echo no)', '*', '~', '"\\', 'a\\\\b', '\\n', 'a!b', '!!'],
  ...['=ls', '%self', '{a,b}', '^a', '#', 'é'],
  ...fc.sample(fc.string({ unit: fc.constantFrom(...Array.from(`an0 \t'"$\`\\!;*{(<%=`)) }), {
    seed: 1,
    numRuns: 200,
  }),
];
const WITH_BREAKS = [...WORDS, 'a\nb', '\\\n!\n\n'];
const PRINT = ['printf', '%s\\0'];

const split = (shell: string, line: string) =>
  execFileSync(shell, ['-c', line], { encoding: 'utf8', stdio: 'pipe' }).split('\0').slice(0, -1);

test('a POSIX shell gets back the very words', () => {
  expect(split('sh', joinWords([...PRINT, ...WITH_BREAKS]))).toEqual(WITH_BREAKS);
});

describe.each(SHELLS)('%s', (shell) => {
  test('gets back the very words', () => {
    expect(split(shell, joinWords([...PRINT, ...WORDS]))).toEqual(WORDS);
    expect(split(shell, joinForLogin([...PRINT, ...WITH_BREAKS]))).toEqual(WITH_BREAKS);
  });

  test.skipIf(process.platform !== 'linux')('runs a call through the gateway', () => {
    const line = buildCallLine({ tool: 'printf', args: ['\\0%s', ...WITH_BREAKS, ''], timeout: 30_000 }, {});
    expect(split(shell, line).slice(1)).toEqual(WITH_BREAKS);
  });

  test.each(SHELLS)('runs a mend that was typed into %s', (typedInto) => {
    for (const words of [['a b', '=ls', '*'], WITH_BREAKS]) {
      const mend = spellMend([{ node: 'n1', words: ['printf', '%s|', ...words] }], {});
      // ssh joins its words, and has the login shell split them again.
      const line = split(typedInto, mend.replace('ssh n1', joinWords(PRINT))).join(' ');
      expect(execFileSync(shell, ['-c', line], { encoding: 'utf8' })).toBe(`${words.join('|')}|`);
    }
  });
});
