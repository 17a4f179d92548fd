import { CommanderError } from 'commander';
import { codeOf, messageOf } from '../agents/errors';
import { CommandError, Exit } from './exit';
import { buildProgram } from './program';

// Neither a reader that has seen enough, such as head, nor a lost terminal may end an update in mid-step.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE' && codeOf(error) !== 'EIO') throw error;
  });
}

buildProgram()
  .parseAsync()
  .catch((error: unknown) => {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? Exit.done : Exit.usage;
      return;
    }
    process.stderr.write(`baton: ${messageOf(error)}\n`);
    process.exitCode = error instanceof CommandError ? error.exit : Exit.failed;
  });
