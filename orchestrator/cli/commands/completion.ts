import { Argument, type Command } from 'commander';
import { complete } from '../help/complete';
import { COMPLETION_SCRIPTS } from '../help/completion-scripts';

export function addCompletion(program: Command): void {
  program
    .command('completion')
    .description("print the script that makes a shell complete baton's commands and options")
    .addArgument(new Argument('<shell>', 'which shell').choices(Object.keys(COMPLETION_SCRIPTS)))
    .action((shell: keyof typeof COMPLETION_SCRIPTS) => void process.stdout.write(COMPLETION_SCRIPTS[shell]));

  // The scripts call this with the words so far, the last of which is being typed.
  program
    .command('__complete', { hidden: true })
    .argument('[words...]')
    .action((words: string[]) => {
      const { kind, candidates } = complete(program, words);
      const lines = candidates.map(({ word, description }) =>
        description ? `${word}\t${description}` : word,
      );
      process.stdout.write(`${[kind, ...lines].join('\n')}\n`);
    });
}
