import type * as z from 'zod/mini';
import { formatRecord, readRecord, valueOf } from '../../schemas/record';
import { SnapshotFailure } from '../../schemas/snapshot';
import { joinWords } from '../core/decide/shell-words';
import { CommandError, Exit, Refusal } from '../core/exit';
import type { Nodes } from './nodes';
import type { NoAnswer } from './supervised';
import { NOT_INSTALLED, ToolError } from './tool-call';
import { runTool } from './tools';

// Another machine's `baton` does what needs that machine's files or listeners. It may be of another version.

/** It stands on either side of the answer to a hidden command. */
export const ANSWER_MARK = 'baton-answer:';

export interface GatewayCall<T> {
  /** Such as `['snapshot', 'verify']`. It is run with `--json`. */
  command: string[];
  /** By their names on the command line. One that is false, empty or undefined is left out. */
  options: Record<string, string | boolean | undefined>;
  operands?: string[];
  input?: string;
  answer: z.ZodMiniType<T>;
  timeout?: number;
  /** What to throw for a failure that is neither a refusal nor a complaint about the input. */
  explain?: (error: ToolError) => Error | undefined;
}

/** The other baton's refusals and complaints about its input, as this one's. */
function translate(error: ToolError, explain: GatewayCall<unknown>['explain']): Error {
  const exit = error.exitCode === Exit.usage ? Exit.usage : Exit.failed;
  const failure = valueOf(readRecord(SnapshotFailure, error.stdout));
  if (failure)
    return failure.outcome === 'refused' ? new Refusal(failure) : new CommandError(exit, failure.why);
  const [, why, code] =
    /baton: nothing was changed: (.*) \[([\w-]+)\] \(exit \d+\)$/s.exec(error.message) ?? [];
  if (error.exitCode === Exit.refused && why && code) return new Refusal({ code, why });
  return explain?.(error) ?? (exit === Exit.usage ? new CommandError(exit, error.message) : error);
}

/** Has the gateway's baton run one of its public commands. If this process ends, that one goes on. */
export async function callGateway<T>(call: GatewayCall<T>): Promise<T> {
  const { command, options, operands = [], input, answer, timeout, explain } = call;
  // The gateway's own settings could name a gateway.
  const given: typeof options = { ...options, json: true, 'no-config': true };
  const flags = Object.entries(given).flatMap(([name, value]) =>
    value === true ? `--${name}` : value ? `--${name}=${value}` : [],
  );
  const words = [...command, ...flags, '--', ...operands];
  const text = await runTool('baton', words, { input, timeout }).catch((error: unknown) => {
    if (!(error instanceof ToolError)) throw error;
    // An answer that is bad news comes with an exit code.
    if (error.exitCode === Exit.degraded || readRecord(answer, error.stdout).kind === 'read')
      return error.stdout;
    throw translate(error, explain);
  });
  const read = readRecord(answer, text);
  if (read.kind === 'read') return read.value;
  throw new Error(
    "the gateway's baton gave an answer that this one cannot read; use the same version on both",
  );
}

export interface NodeCall<T> {
  /** A hidden command, which takes the request as its one argument. */
  command: string;
  request: object;
  answer: z.ZodMiniType<T>;
  timeout: number;
  /** Shell text that comes before `baton`, such as what runs it in a container. */
  launcher?: string;
}

/** `missing` if the node has no baton that knows the command. */
export type NodeReply<T> = { value: T } | (NoAnswer & { missing?: boolean });

/** Has a node's baton run one of its hidden commands, which ends with this process. */
export async function callNode<T>(
  nodes: Pick<Nodes, 'ask'>,
  node: string,
  call: NodeCall<T>,
): Promise<NodeReply<T>> {
  const { command, request, answer, timeout, launcher = 'PATH=$PATH:/usr/local/bin:/usr/sbin' } = call;
  const script = `${launcher} ${joinWords(['baton', command, formatRecord(request)])}`;
  const reply = await nodes.ask(node, script, timeout);
  if ('error' in reply) {
    const missing = reply.exitCode === NOT_INSTALLED || reply.error.includes(`unknown command '${command}'`);
    return { ...reply, missing: reply.began && missing };
  }
  const read = readRecord(answer, reply.said.split(ANSWER_MARK)[1] ?? reply.said);
  return read.kind === 'read' ? { value: read.value } : { error: 'its answer cannot be read', began: true };
}
