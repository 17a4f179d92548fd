import type * as z from 'zod/mini';
import { readRecord, valueOf } from '../../schemas/record';
import { SnapshotFailure } from '../../schemas/snapshot';
import type { Login } from '../nodes/ssh';
import { runTool, ToolError } from '../nodes/tools';
import { CommandError, Exit, Refusal } from '../core/exit';

const LIMIT = 24 * 3_600_000;

/** The other baton's refusals and complaints about its input, as this one's. */
function adopt(error: ToolError): Error {
  const failure = valueOf(readRecord(SnapshotFailure, error.stdout));
  if (failure?.outcome === 'refused') return new Refusal(failure);
  if (failure) return new CommandError(error.exitCode === Exit.usage ? Exit.usage : Exit.failed, failure.why);
  if (/baton is not installed|unknown command '/.test(error.message))
    return new Refusal({ code: 'no-baton', why: 'the gateway has no baton that knows this command' });
  return error;
}

/** Has the gateway's own baton do what needs a node's files or listeners. If this one ends, that one goes on. */
export async function runOnGateway<T>(
  answer: z.ZodMiniType<T>,
  [verb, ...operands]: string[],
  options: Record<string, string | boolean | undefined>,
  { sshUser, sudo }: Login,
): Promise<T> {
  // The gateway's own settings could name a gateway.
  const all = { ...options, 'ssh-user': sshUser, sudo, json: true, 'no-config': true };
  const flags = Object.entries(all).flatMap(([name, value]) =>
    value === true ? `--${name}` : value ? `--${name}=${value}` : [],
  );
  const words = ['snapshot', verb ?? '', ...flags, '--', ...operands];
  const text = await runTool('baton', words, { timeout: LIMIT }).catch((error: unknown) => {
    if (!(error instanceof ToolError)) throw error;
    // An answer that is bad news comes with an exit code.
    if (error.exitCode === Exit.degraded || readRecord(answer, error.stdout).kind === 'read')
      return error.stdout;
    throw adopt(error);
  });
  const read = readRecord(answer, text);
  if (read.kind === 'read') return read.value;
  throw new Error(
    "the gateway's baton gave an answer that this one cannot read; use the same version on both",
  );
}
