import { hasParameterRules, requirePrimitive } from '../../../../agents/lib/cib/resources';
import { findMaster, type Observed } from '../../../../schemas/observed';
import type { OvndbParameters } from '../../../../schemas/ovndb-parameters';
import type { Observation } from '../../../backends/pacemaker/observe';
import { listOnline } from '../../../core/decide/members';
import { Refusal, refuseIf, unlessRefused } from '../../../core/exit';
import { isLive } from '../../../nodes/tools';
import { describeChange, readOvnParameters } from '../configuration';
import { findObstacle, findProblems, findServing, findSkew, NO_MASTER } from '../decide/checks';
import { findMisread, findTunedProbe } from '../decide/parameters';
import { type Goal, type Plan, providerOf } from '../run';
import { changeOrGoBack } from './actions';
import { askNodes } from './ask-nodes';
import { listDependents, listRestarted } from './maintenance';

function checkConfiguration(seen: Observation, goal: Goal, meant: OvndbParameters): void {
  const { cib, resource, cluster } = seen;
  refuseIf(findObstacle(cluster, goal.towards));
  if (goal.towards === 'stock') return;
  if (hasParameterRules(requirePrimitive(cib, resource.id))) {
    const why = `${resource.id} has parameters that depend on a rule; adopt it without them`;
    throw new Refusal({ code: 'parameter-rules', why });
  }
  refuseIf(findMisread(resource.parameters, meant, goal.given));
}

/** Gives the node that is to go on serving. */
async function checkNodes(
  cluster: Observed,
  goal: Goal,
  meant: OvndbParameters,
): Promise<string | undefined> {
  const { towards, given, unfinished } = goal;
  const online = listOnline(cluster);
  const answers = await askNodes(goal, online, { kind: 'inspect', provider: providerOf(goal) });
  refuseIf(findProblems(answers));
  const { master } = unlessRefused(findServing(cluster, answers, unfinished));
  if (towards === 'stock') {
    refuseIf(master === undefined ? NO_MASTER : unfinished ? undefined : findSkew(answers, master));
  } else if (!unfinished) {
    refuseIf(findTunedProbe(answers[master ?? ''], meant, given));
    const addresses = Object.fromEntries(online.map((node) => [node, answers[node]?.address ?? '']));
    refuseIf(findProblems(await askNodes(goal, online, { kind: 'try-ports', addresses })));
  }
  return master;
}

function describeSteps(seen: Observation, goal: Goal, master: string | undefined): string[] {
  const { cib, resource, cluster } = seen;
  const others = listOnline(cluster)
    .filter((node) => node !== master)
    .join(', ');
  const serving = {
    baton: `give the master on ${master ?? ''} a position and its peer listeners, without a restart`,
    stock: `take the position and the peer listeners from the master on ${master ?? ''}, without a restart`,
  }[goal.towards];
  const rest =
    master === undefined
      ? 'start the members, and promote the right copy or wait'
      : `start ${others} afresh from the master`;
  return [
    `put ${listDependents(cib, resource).join(', ')} in maintenance`,
    ...(others ? [`stop whatever runs of it on ${others}`] : []),
    ...(master === undefined ? [] : [serving]),
    ...describeChange(seen, goal),
    "have Pacemaker forget the resource's failures and probe it",
    others ? `end the maintenance, and ${rest}` : 'end the maintenance',
    ...(others ? listRestarted(cib, resource) : []).map(
      (id) => `let Pacemaker restart ${id}, which a constraint orders after the start of every member`,
    ),
  ];
}

/** Refuses unless all that can be seen beforehand is well. */
export async function planClone(seen: Observation, goal: Goal): Promise<Plan> {
  const { cluster } = seen;
  const { unfinished } = goal;
  const meant = readOvnParameters(goal.parameters);
  if (!unfinished) checkConfiguration(seen, goal, meant);
  const isOnlyInMaintenance = unfinished?.stage === 'holding' && cluster.agent === goal.towards;
  const master =
    isOnlyInMaintenance || !isLive() ? findMaster(cluster)?.node : await checkNodes(cluster, goal, meant);
  return {
    steps: isOnlyInMaintenance ? ['end the maintenance'] : describeSteps(seen, goal, master),
    canSnapshot: master !== undefined && !unfinished,
    async carryOut(run) {
      await changeOrGoBack(run);
      return {
        why: master === undefined ? 'done, with no master running' : `done, and ${master} went on serving`,
      };
    },
  };
}
