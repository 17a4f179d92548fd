import { NodeAnswer, type NodeRequest, type NodeStep } from '../../../schemas/adoption';
import { formatRecord, readRecord, valueOf } from '../../../schemas/record';
import { joinWords } from '../../core/decide/shell-words';
import { Nodes as Transport } from '../../nodes/nodes';
import type { Login } from '../../nodes/ssh';
import type { Answers } from './decide/checks';
import { STEP_MILLISECONDS } from '../../../schemas/adoption';

export const NODE_COMMAND = 'adopt-node';
/** It stands on either side of the node's answer. */
export const ANSWER_MARK = 'baton-answer:';
const NOT_FOUND = 127;

export interface Nodes extends Pick<NodeRequest, 'resource' | 'parameters'> {
  login: Login;
}

/** Has the node's own `baton` take one step. A failure comes back as the answer's problem. */
async function ask(
  { login, resource, parameters }: Nodes,
  node: string,
  step: NodeStep,
): Promise<NodeAnswer> {
  const request: NodeRequest = { format: 1, resource, node, parameters, step };
  const script = `PATH=$PATH:/usr/local/bin:/usr/sbin ${joinWords(['baton', NODE_COMMAND, formatRecord(request)])}`;
  const answer = await new Transport(login).ask(node, script, STEP_MILLISECONDS + 10_000);
  const failing = (code: string, why: string): NodeAnswer => ({ format: 1, problems: [{ code, why }] });
  if ('said' in answer) {
    const read = valueOf(readRecord(NodeAnswer, answer.said.split(ANSWER_MARK)[1]));
    return read ?? failing('node-failed', 'its answer cannot be read');
  }
  const { began, error, exitCode } = answer;
  if (!began) return failing('no-login', error);
  if (exitCode === NOT_FOUND || error.includes(`unknown command '${NODE_COMMAND}'`))
    return failing('no-agent', 'this version of Baton is not installed');
  return failing('node-failed', error.replace(/^baton: /, ''));
}

export async function askNodes(nodes: Nodes, names: string[], step: NodeStep): Promise<Answers> {
  return Object.fromEntries(
    await Promise.all(names.map(async (node) => [node, await ask(nodes, node, step)] as const)),
  );
}
