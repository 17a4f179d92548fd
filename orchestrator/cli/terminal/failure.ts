import { messageOf } from '../../../agents/lib/system/errors';
import { CommandError, Exit } from '../../core/exit';
import { printAside } from '../../core/terminal/print';

/** Says what went wrong, with no stack trace unless BATON_DEBUG asks for one, and gives the code to exit with. */
export function reportFailure(error: unknown): Exit {
  const trace = process.env.BATON_DEBUG && error instanceof Error ? listTraces(error) : [];
  printAside(`baton: ${messageOf(error)}`, ...trace);
  return error instanceof CommandError ? error.exit : Exit.failed;
}

/** Only the stacks: an error's other fields may hold what a tool was given to read. */
function listTraces({ stack = '', cause }: Error): string[] {
  return [stack, ...(cause instanceof Error ? ['Caused by:', ...listTraces(cause)] : [])];
}
