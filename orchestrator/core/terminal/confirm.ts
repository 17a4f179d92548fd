import { createInterface } from 'node:readline';
import { CommandError, Exit } from '../exit';

/** Returns only with consent: `--yes`, or a yes typed at a terminal. */
export async function confirm(question: string, options: { yes?: boolean }): Promise<void> {
  if (options.yes) return;
  // A question that went into a pipe or a file would wait for someone who has not seen it.
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    throw new CommandError(
      Exit.refused,
      'nothing was changed: there is no terminal to ask on, so pass --yes',
    );
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    // Ctrl-C and Ctrl-D close the interface, and mean no.
    terminal.once('close', () => resolve(''));
    terminal.question(`${question} [y/N] `, resolve);
  });
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new CommandError(Exit.refused, 'nothing was changed');
}
