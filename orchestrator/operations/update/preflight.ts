import { specifyResource } from '../../backends/pacemaker/databases';
import type { Observation } from '../../backends/pacemaker/observe';
import { judgeUnits, readUnits, scriptUnits } from '../../backends/pacemaker/ovn-units';
import { runTool } from '../../nodes/tools';
import { splitAnswers } from '../../core/decide/answers';
import { runOn } from '../../inspect/doctor/decide/mend';
import { spellMend } from '../../inspect/doctor/spell-mend';
import { Refusal } from '../../core/exit';
import { Nodes } from '../../nodes/nodes';
import type { Login } from '../../nodes/ssh';

function requireHarmlessUnits(
  seen: Observation,
  answers: { node: string; said: string }[],
  login: Login,
): void {
  const spec = specifyResource(seen.resource);
  const problems = answers.flatMap(({ node, said }) => {
    const units = readUnits(splitAnswers(said));
    if (units.error !== undefined)
      throw new Refusal({ code: 'units-unknown', why: `systemd on ${node} does not answer: ${units.error}` });
    const member = seen.cluster.members.find((each) => each.node === node);
    return judgeUnits(units, spec, member).map((problem) => ({ ...problem, node }));
  });
  if (!problems[0]) return;
  const mend = spellMend(
    problems.flatMap(({ node, mend }) => runOn(node, ...mend)),
    login,
  );
  throw new Refusal({ code: problems[0].code, why: `${problems[0].node}: ${problems[0].why}; run: ${mend}` });
}

/** Logs in to each node in just the way that the command would. */
export async function checkNodes(seen: Observation, nodes: string[], login: Login): Promise<void> {
  const script = scriptUnits(specifyResource(seen.resource));
  const answers = await new Nodes(login).askEach(nodes, script);
  const failures = answers.flatMap((answer) => ('error' in answer ? `${answer.node}: ${answer.error}` : []));
  if (failures.length > 0) {
    const need = `ssh${login.sudo ? ' and sudo' : ''} must work on every node with no prompt`;
    throw new Refusal({ code: 'no-login', why: `${need} (see --ssh-user, --sudo); ${failures.join('; ')}` });
  }
  requireHarmlessUnits(
    seen,
    answers.filter((answer) => 'said' in answer),
    login,
  );
}

/** For a hook, which needs no ssh. `node` is where Pacemaker's tools run. */
export async function checkOwnNode(seen: Observation, node: string): Promise<void> {
  const said = await runTool('sh', [], { input: scriptUnits(specifyResource(seen.resource)) });
  requireHarmlessUnits(seen, [{ node, said }], {});
}
