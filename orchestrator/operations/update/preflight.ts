import type { Backend, NodeCheck, View } from '../../core/backend';
import { Refusal } from '../../core/exit';
import { runOn } from '../../inspect/doctor/decide/mend';
import { spellMend } from '../../inspect/doctor/spell-mend';
import type { Nodes } from '../../nodes/nodes';
import type { Login } from '../../nodes/ssh';
import { runTool } from '../../nodes/tools';

function requirePassed({ judge }: NodeCheck, answers: { node: string; said: string }[], login: Login): void {
  const problems = answers.flatMap(({ node, said }) =>
    judge(node, said).map((problem) => ({ ...problem, node })),
  );
  if (!problems[0]) return;
  const commands = problems.flatMap(({ node, mend }) => runOn(node, ...mend));
  const mend = spellMend(commands, login);
  throw new Refusal({ code: problems[0].code, why: `${problems[0].node}: ${problems[0].why}; run: ${mend}` });
}

/** Logs in to each node in just the way that the command would. */
export async function checkNodes(check: NodeCheck, nodes: Nodes, names: string[]): Promise<void> {
  const answers = await nodes.askEach(names, check.script);
  const failures = answers.flatMap((answer) => ('error' in answer ? `${answer.node}: ${answer.error}` : []));
  if (failures.length > 0) {
    const need = `ssh${nodes.login.sudo ? ' and sudo' : ''} must work on every node with no prompt`;
    throw new Refusal({ code: 'no-login', why: `${need} (see --ssh-user, --sudo); ${failures.join('; ')}` });
  }
  const heard = answers.filter((answer) => 'said' in answer);
  requirePassed(check, heard, nodes.login);
}

/** For a hook, which needs no ssh. `node` is this one, or the gateway. */
export async function checkOwnNode(check: NodeCheck, node: string): Promise<void> {
  requirePassed(check, [{ node, said: await runTool('sh', [], { input: check.script }) }], {});
}

/** On RAFT: refuses where a start would convert the cluster in spite of the hold. */
export async function checkHolds({ converter }: Backend, seen: View): Promise<void> {
  if (!converter) return;
  const nodes = seen.cluster.members.filter(({ report }) => report).map(({ node }) => node);
  const held = await Promise.all(nodes.map((node) => converter.canHold(seen, node)));
  const node = nodes[held.indexOf(false)];
  if (node !== undefined) {
    const why = `on ${node}, ovn-ctl runs in a container, where Baton cannot keep it from converting the cluster; give it --no-db-cluster-schema-upgrade with run_nb_ovsdb and run_sb_ovsdb, or mount the host's /usr/local/sbin there`;
    throw new Refusal({ code: 'cannot-hold', why });
  }
}
