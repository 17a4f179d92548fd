import { NodeAnswer, type NodeRequest, type NodeStep, STEP_MILLISECONDS } from '../../../../schemas/adoption';
import { callNode } from '../../../nodes/baton';
import { Nodes } from '../../../nodes/nodes';
import type { Answers } from '../decide/checks';
import { NODE_COMMAND } from '../options';
import type { Goal } from '../run';

/** Has the node's own `baton` take one step. A failure comes back as the answer's problem. */
async function ask({ login, resource, parameters }: Goal, node: string, step: NodeStep): Promise<NodeAnswer> {
  const reply = await callNode(new Nodes(login), node, {
    command: NODE_COMMAND,
    request: { format: 1, resource, node, parameters, step } satisfies NodeRequest,
    answer: NodeAnswer,
    timeout: STEP_MILLISECONDS + 10_000,
  });
  if ('value' in reply) return reply.value;
  const failing = (code: string, why: string): NodeAnswer => ({ format: 1, problems: [{ code, why }] });
  if (!reply.began) return failing('no-login', reply.error);
  if (reply.missing) return failing('no-agent', 'this version of Baton is not installed');
  return failing('node-failed', reply.error.replace(/^baton: /, ''));
}

export async function askNodes(goal: Goal, nodes: string[], step: NodeStep): Promise<Answers> {
  return Object.fromEntries(
    await Promise.all(nodes.map(async (node) => [node, await ask(goal, node, step)] as const)),
  );
}
