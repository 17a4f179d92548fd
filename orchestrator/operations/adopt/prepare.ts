import { hasParameterRules, requirePrimitive } from '../../../agents/lib/cib/resources';
import type { Adoption } from '../../../schemas/adoption';
import { AGENT } from '../../../schemas/names';
import { findMaster } from '../../../schemas/observed';
import type { OvndbParameters } from '../../../schemas/ovndb-parameters';
import type { Observation } from '../../backends/pacemaker/observe';
import type { Refused } from '../../core/decide/progress';
import { Refusal } from '../../core/exit';
import { type AgentChange, listOnline, providerOf } from './change-agent';
import { interpret, planConfiguration, planStockConfiguration } from './configuration';
import { findObstacle, findProblems, findServing, findSkew, NO_MASTER } from './decide/checks';
import { findMisread, findTunedProbe } from './decide/parameters';
import { listHeld, listRestarted } from './maintenance';
import { askNodes } from './nodes';

function refuseIf(refused: Refused | undefined): void {
  if (refused) throw new Refusal(refused);
}

function checkConfiguration(
  { cib, resource, cluster }: Observation,
  change: AgentChange,
  isResumed: boolean,
): OvndbParameters {
  const parameters = interpret(change.nodes.parameters);
  if (isResumed) return parameters;
  refuseIf(findObstacle(cluster, change.towards));
  if (change.towards === 'stock') return parameters;
  if (hasParameterRules(requirePrimitive(cib, resource.id))) {
    const why = `${resource.id} has parameters that depend on a rule; adopt it without them`;
    throw new Refusal({ code: 'parameter-rules', why });
  }
  refuseIf(findMisread(resource.parameters, parameters, change.given));
  return parameters;
}

/** Refuses unless all that can be seen beforehand is well, and gives the node that is to go on serving. */
export async function check(
  seen: Observation,
  change: AgentChange,
  unfinished: Adoption | undefined,
): Promise<string | undefined> {
  const { nodes, towards, given } = change;
  const parameters = checkConfiguration(seen, change, unfinished !== undefined);
  if (process.env.CIB_file) return findMaster(seen.cluster)?.node;
  if (unfinished?.stage === 'holding' && seen.resource.agent === towards)
    return findMaster(seen.cluster)?.node;

  const online = listOnline(seen);
  const answers = await askNodes(nodes, online, { kind: 'inspect', provider: providerOf(change) });
  refuseIf(findProblems(answers));
  const serving = findServing(seen.cluster, answers, unfinished);
  if (serving.kind === 'refuse') throw new Refusal(serving);
  const { master } = serving;
  if (towards === 'stock') {
    refuseIf(master === undefined ? NO_MASTER : unfinished ? undefined : findSkew(answers, master));
  } else if (!unfinished) {
    refuseIf(findTunedProbe(answers[master ?? ''], parameters, given));
    const addresses = Object.fromEntries(online.map((node) => [node, answers[node]?.address ?? '']));
    refuseIf(findProblems(await askNodes(nodes, online, { kind: 'try-ports', addresses })));
  }
  return master;
}

/** What `changeAgent` is going to do. */
export function describeChange(
  seen: Observation,
  change: AgentChange,
  master: string | undefined,
  record: Adoption | undefined,
): string[] {
  const { cib, resource } = seen;
  const { towards, provider, given } = change;
  if (record?.stage === 'holding' && resource.agent === towards) return ['end the maintenance'];
  const others = listOnline(seen)
    .filter((node) => node !== master)
    .join(', ');
  const { sentences } =
    towards === 'baton'
      ? planConfiguration(cib, resource, given)
      : planStockConfiguration(cib, resource, provider, record?.undo);
  const serving = {
    baton: `give the master on ${master ?? ''} a position and its peer listeners, without a restart`,
    stock: `take the position and the peer listeners from the master on ${master ?? ''}, without a restart`,
  }[towards];
  const rest =
    master === undefined
      ? 'start the members, and promote the right copy or wait'
      : `start ${others} afresh from the master`;
  return [
    `put ${listHeld(cib, resource).join(', ')} in maintenance`,
    ...(others ? [`stop whatever runs of it on ${others}`] : []),
    ...(master === undefined ? [] : [serving]),
    `change the agent to ocf:${providerOf(change)}:${AGENT.type}`,
    ...sentences,
    "have Pacemaker forget the resource's failures and probe it",
    others ? `end the maintenance, and ${rest}` : 'end the maintenance',
    ...(others ? listRestarted(cib, resource) : []).map(
      (id) => `let Pacemaker restart ${id}, which a constraint orders after the start of every member`,
    ),
  ];
}
