import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { complete } from '../../../../orchestrator/cli/help/complete';
import { listDescendants, pathOf } from '../../../../orchestrator/cli/help/tree';
import { buildProgram } from '../../../../orchestrator/cli/program';
import { BATON, HAS_PTY, hasProgram, onTerminal } from '../terminal/pty';

function offered(line: string) {
  const { kind, candidates } = complete(buildProgram(), line.split(' ').slice(1));
  return kind === 'words' ? candidates.map(({ word }) => word) : kind;
}

test('every command and every option is offered', () => {
  for (const command of listDescendants(buildProgram())) {
    expect(offered(`${pathOf(command.parent!)} `)).toContain(command.name());
    const options = command.options.filter(({ hidden }) => !hidden).map(({ long }) => long);
    expect(offered(`${pathOf(command)} -`)).toEqual([...options, '--help']);
  }
});

test.for([
  ['baton _', []],
  ['baton help stat', ['status']],
  ['baton nonsense ', []],
  ['baton completion ', ['bash', 'zsh', 'fish']],
  ['baton status --resource ', []],
  ['baton status --resource status --wa', ['--watch']],
  ['baton status -- -', []],
  ['baton member reseed n1 --ye', ['--yes']],
  ['baton setup --param nb_pe', ['nb_peer_port=']],
  ['baton demo --from ', 'folders'],
  ['baton schema diff ', 'files'],
  ['baton schema diff old ', 'files'],
] as const)('%j completes to %j', ([line, expected]) => {
  expect(offered(line)).toEqual(expected);
});

const home = mkdtempSync(join(tmpdir(), 'baton-shell-'));
beforeAll(() => {
  for (const folder of ['bin', 'zebra']) mkdirSync(join(home, folder));
  writeFileSync(join(home, 'zed.ovsschema'), '');
  // Shows the line that the shell has completed, instead of running it.
  const shim = `case $1 in __complete | completion) exec ${BATON} "$@" ;; esac; echo "ran<$*>"`;
  writeFileSync(join(home, 'bin/baton'), `#!/bin/sh\n${shim}\n`, { mode: 0o755 });
});
afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));

const SHELLS = [
  ['bash', 'bash --norc -i', 'source <(baton completion bash)'],
  ['zsh', 'zsh -f -i', 'autoload compinit; compinit -u -D; source <(baton completion zsh)'],
  ['fish', 'fish --no-config -i', 'baton completion fish | source'],
] as const;

for (const [shell, start, load] of SHELLS) {
  test.skipIf(!HAS_PTY || !hasProgram(shell))(
    `Tab completes in ${shell} (needs it, and script)`,
    async () => {
      const env = { HOME: home, PATH: `${home}/bin:${process.env.PATH}`, TERM: 'dumb' };
      const run = onTerminal(`cd && exec ${start}`, env);
      run.type(`${load}; baton ready\n`);
      await run.sees('ran<ready>');
      for (const [keys, line] of [
        ['memb\tres\tn1 --ye\t', /^member reseed n1 --yes$/],
        ['setup --param a=b --param nb_pee\t7', /^setup --param a=b --param nb_peer_port=7$/],
        ['demo --from ze\t', /^demo --from zebra\/?$/],
        ['schema diff zed\t', /^schema diff zed.ovsschema$/],
      ] as const) {
        run.type(`baton ${keys}\n`);
        await run.sees('ran<');
        expect((await run.sees('>')).slice(0, -1)).toMatch(line);
      }
    },
  );
}
