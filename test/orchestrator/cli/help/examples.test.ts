import { expect, test } from 'vitest';
import { EXAMPLES } from '../../../../orchestrator/cli/help/examples';
import { listDescendants, pathOf, readExamples } from '../../../../orchestrator/cli/help/tree';
import { buildProgram } from '../../../../orchestrator/cli/program';

const everyCommand = (program = buildProgram()) => [program, ...listDescendants(program)];

/** The words that a shell would give to `baton`, up to a pipe, a redirection or a comment. */
function split(example: string) {
  const words = [...(example.match(/(?:'[^']*'|"[^"]*"|[^\s'"])+/g) ?? [])];
  const own = words.slice(words.indexOf('baton') + 1);
  const end = own.findIndex((word) => /^[|&;<>#]/.test(word));
  return own.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
}

/** Parses as `baton` does, and gives the command that would have run. */
function parse(words: string[]) {
  const program = buildProgram();
  program.hook('preAction', (_, command) => {
    throw new Error(pathOf(command));
  });
  for (const command of everyCommand(program)) {
    command.configureOutput({ writeOut: () => undefined, writeErr: () => undefined });
  }
  return program.parseAsync(words, { from: 'user' }).then(
    () => 'nothing',
    (error: unknown) =>
      (error as { exitCode?: number }).exitCode === 0 ? 'baton help' : (error as Error).message,
  );
}

test.for(everyCommand().map((command) => [pathOf(command), command] as const))(
  'the help of %s has examples, and each one parses',
  async ([path, command]) => {
    const reached = await Promise.all(readExamples(command).map((example) => parse(split(example))));
    expect(reached.filter((each) => !each.startsWith('baton '))).toEqual([]);
    expect(reached.some((each) => `${each} `.startsWith(`${path} `))).toBe(true);
  },
);

test('a wrong example would be noticed', async () => {
  expect(await parse(split('baton status --wacth'))).toMatch(/^error: unknown option/);
  expect(await parse(split('baton member reseed | cat'))).toMatch(/^error: missing required argument/);
});

test('no example is kept for a command that is not there', () => {
  expect(everyCommand().map(pathOf)).toEqual(expect.arrayContaining(Object.keys(EXAMPLES)));
});
