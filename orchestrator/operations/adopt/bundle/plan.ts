import { join } from 'node:path';
import { findMaster } from '../../../../schemas/observed';
import { OvndbParameters } from '../../../../schemas/ovndb-parameters';
import { requireParameters } from '../../../backends/pacemaker/databases';
import type { Observation } from '../../../backends/pacemaker/observe';
import { listFailureKeys, listKeptOut } from '../../../core/decide/members';
import { refuse } from '../../../core/decide/progress';
import { Refusal, refuseIf, unlessRefused } from '../../../core/exit';
import type { Login } from '../../../nodes/ssh';
import { isLive } from '../../../nodes/tools';
import { describeChange } from '../configuration';
import { findHolder, findSkew, isUpdating, listLeftOut, listOthers } from '../decide/bundle';
import { findObstacle } from '../decide/checks';
import { judgeHosts } from '../decide/images';
import { findMisread } from '../decide/parameters';
import { isKeptDown } from '../decide/waits';
import { type Goal, nameAgent, type Plan } from '../run';
import { startMembers, type Switch, switchOrGoBack } from './actions';
import { findUnsupported, requireBundle } from './configuration';
import { examineHosts } from './examine';
import { runOnHost } from './hosts';

const LOCATE_LIST = "podman info --format='{{.Store.GraphRoot}}/{{.Store.GraphDriverName}}-containers'";

const NO_MASTER = refuse('no-master', 'there is no master, so no copy is known to hold every write');

async function locateContainerList(nodes: string[], login: Login): Promise<string | undefined> {
  const [folder, ...others] = new Set(
    await Promise.all(nodes.map((node) => runOnHost(node, login, LOCATE_LIST))),
  );
  return folder !== undefined && others.length === 0 ? join(folder, 'containers.json') : undefined;
}

const describeSwitch = (holder: string, others: string[], change: string[]): string[] => [
  ...(others.length > 0 ? [`stop the containers on ${others.join(', ')}`] : []),
  ...change,
  `restart the container on ${holder}, which stays the master: CLIENTS ARE CUT OFF until it is back`,
  ...others.map((node) => `start the container on ${node}, which copies afresh`),
];

export async function planAdoption(seen: Observation, goal: Goal): Promise<Switch & Pick<Plan, 'steps'>> {
  const { cib, resource, cluster } = seen;
  const meant = requireParameters(OvndbParameters, goal.parameters, 'nothing was changed: ');
  refuseIf(findUnsupported(cib, resource) ?? findObstacle(cluster, 'baton'));
  refuseIf(findMisread(resource.parameters, meant, goal.given));
  const holder = findMaster(cluster)?.node;
  if (holder === undefined) throw new Refusal(NO_MASTER);

  const { image } = requireBundle(cib, resource).container;
  const others = listOthers(cluster, holder);
  const verdict = isLive()
    ? unlessRefused(judgeHosts(await examineHosts({ ...goal, seen, image }), holder))
    : { restart: others, converts: false };
  const containers = isLive() ? await locateContainerList([holder, ...others], goal.login) : undefined;
  const restart = verdict.restart.filter((node) => !isKeptDown(cluster, node));
  const change = describeChange(seen, goal);
  if (containers !== undefined)
    change.push(`map ${containers}, read-only, from which a member learns its image`);
  if (verdict.converts && meant.schema_upgrade !== 'manual')
    change.push("CONVERT the databases to the image's schemas");
  const steps = [
    ...restart.map((node) => `restart the backup on ${node} from ${image}, still with the stock agent`),
    ...describeSwitch(holder, others, change),
  ];
  return { holder, others, restart, containers, steps };
}

function planReversion(seen: Observation, goal: Goal): Switch & Pick<Plan, 'steps'> {
  const { cluster } = seen;
  const holder = findHolder(cluster);
  if (holder === undefined) throw new Refusal(NO_MASTER);
  // A switch that was begun must be able to go back, with or without a master.
  const isBegun = listKeptOut(cluster).length > 0;
  refuseIf(findObstacle(cluster, isBegun ? 'baton' : 'stock') ?? findSkew(cluster));
  const others = listOthers(cluster, holder);
  return { holder, others, restart: [], steps: describeSwitch(holder, others, describeChange(seen, goal)) };
}

/** Refuses unless all that can be seen beforehand is well. */
export async function planBundle(seen: Observation, goal: Goal): Promise<Plan> {
  const { cluster } = seen;
  if (isUpdating(cluster))
    throw new Refusal({ code: 'in-update', why: 'an update is under way; see baton status' });
  const old = listFailureKeys(cluster);
  if (cluster.agent === goal.towards) {
    const [holder, others] = [findHolder(cluster), listLeftOut(cluster)];
    if (holder === undefined)
      throw new Refusal({ code: 'no-master', why: 'there is no master; baton status says why' });
    const steps = others.map((node) => `start the container on ${node}, which an earlier run left out`);
    return { steps, canSnapshot: false, carryOut: (run) => startMembers(run, { holder, others }, old) };
  }
  const plan = await (goal.towards === 'baton' ? planAdoption : planReversion)(seen, goal);
  return {
    steps: plan.steps,
    canSnapshot: findMaster(cluster) !== undefined,
    async carryOut(run) {
      await switchOrGoBack(run, plan, old);
      run.say(`${plan.holder}: restarting the master with ${nameAgent(run)}`);
      return startMembers(run, plan, old);
    },
  };
}
