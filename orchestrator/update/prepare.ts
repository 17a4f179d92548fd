import { isKeptOut, type Observed } from '../../schemas/observed';
import { CommandError, Exit } from '../exit';
import { type Plan, planUpdate } from './decide/plan';
import { type Login, tryLogin } from './remote';

export function requirePlan(cluster: Observed): Plan {
  const plan = planUpdate(cluster);
  if (plan.kind === 'plan') return plan;
  throw new CommandError(Exit.refused, `nothing was changed: ${plan.why} [${plan.code}]. See baton status.`);
}

export async function requireLogins(nodes: string[], login: Login): Promise<void> {
  const tried = await Promise.all(nodes.map(async (node) => ({ node, error: await tryLogin(node, login) })));
  const failures = tried.flatMap(({ node, error }) => (error === undefined ? [] : `  ${node}: ${error}`));
  if (failures.length === 0) return;
  const need = `ssh${login.sudo ? ' and sudo' : ''} must work on every node with no prompt`;
  throw new CommandError(
    Exit.refused,
    [`nothing was changed: ${need} (see --ssh-user, --sudo)`, ...failures].join('\n'),
  );
}

export function formatPlan(cluster: Observed, { goal, master, successor }: Plan): string[] {
  const steps = goal.nodes.flatMap((node) => {
    const stop = isKeptOut(cluster, node) ? 'kept out by an earlier update;' : 'stop the member,';
    const update = `${node}: ${stop} run the command, start the member, wait until it is in sync`;
    return node === master
      ? [
          `hand the master over from ${master} to ${successor}: writes pause, and any new schema goes live`,
          update,
        ]
      : update;
  });
  return [`Plan for ${cluster.resource}:`, ...steps.map((step, index) => `  ${index + 1}. ${step}`)];
}
