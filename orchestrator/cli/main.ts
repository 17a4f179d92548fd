import { setFlagsFromString } from 'node:v8';
import { CommanderError } from 'commander';
import { codeOf } from '../../agents/lib/system/errors';
import { Exit } from '../core/exit';
import { buildProgram } from './program';
import { reportFailure } from './terminal/failure';

// A command that polls for minutes would otherwise grow V8's heap to twice what it needs. A short one is left
// alone, since compiled code is kept only for unchanged flags.
setTimeout(() => {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=30');
}, 700).unref();

// Neither a reader that has seen enough, such as head, nor a lost terminal may end an update in mid-step.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE' && codeOf(error) !== 'EIO') throw error;
  });
}

// Nothing can be known of the state after one of these, so the process does not go on.
process.on('uncaughtException', (error) => process.exit(reportFailure(error)));
process.on('unhandledRejection', (error) => process.exit(reportFailure(error)));

buildProgram()
  .parseAsync()
  .catch((error: unknown) => {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? Exit.done : Exit.usage;
    else process.exitCode = reportFailure(error);
  });
