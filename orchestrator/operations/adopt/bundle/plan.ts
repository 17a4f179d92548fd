import { join } from 'node:path';
import { findMaster, type Observed } from '../../../../schemas/observed';
import { OvndbParameters } from '../../../../schemas/ovndb-parameters';
import { requireParameters } from '../../../backends/pacemaker/databases';
import type { Observation } from '../../../backends/pacemaker/observe';
import { refuse, type Refused } from '../../../core/decide/progress';
import { Refusal } from '../../../core/exit';
import { runOnHost } from '../../../nodes/containers';
import { planConfiguration, planStockConfiguration } from '../configuration';
import { findObstacle } from '../decide/checks';
import { findMisread } from '../decide/parameters';
import type { AdoptOptions } from '../options';
import { readAdoption } from '../record';
import { findUnsupported, readImageName } from './configuration';
import { findHolder, findSkew, isExcused, listKeptOut } from './decide/course';
import { judgeHosts } from './decide/images';
import { examineHosts } from './examine';
import type { Switch } from './switch-agent';

export interface Plan extends Switch {
  /** The backups that first try the new image, under the stock agent. */
  restart: string[];
  others: string[];
  steps: string[];
}

const LOCATE_LIST = "podman info --format='{{.Store.GraphRoot}}/{{.Store.GraphDriverName}}-containers'";

const NO_MASTER = refuse('no-master', 'there is no master, so no copy is known to hold every write');

function refuseIf(refused: Refused | undefined): void {
  if (refused) throw new Refusal(refused);
}

async function locateContainerList(nodes: string[], options: AdoptOptions): Promise<string | undefined> {
  const [folder, ...others] = new Set(
    await Promise.all(nodes.map((node) => runOnHost(node, options, LOCATE_LIST))),
  );
  return folder !== undefined && others.length === 0 ? join(folder, 'containers.json') : undefined;
}

const describeSwitch = (
  holder: string,
  others: string[],
  provider: string,
  sentences: string[],
): string[] => [
  ...(others.length > 0 ? [`stop the containers on ${others.join(', ')}`] : []),
  `change the agent to ocf:${provider}:ovndb-servers`,
  ...sentences,
  `restart the container on ${holder}, which stays the master: CLIENTS ARE CUT OFF until it is back`,
  ...others.map((node) => `start the container on ${node}, which copies afresh`),
];

const listOthers = ({ members }: Observed, holder: string): string[] =>
  members.map(({ node }) => node).filter((node) => node !== holder);

export async function planAdoption(
  seen: Observation,
  options: AdoptOptions,
  provider: string,
): Promise<Plan> {
  const { cib, resource, cluster } = seen;
  const parameters = { ...resource.parameters, ...options.param };
  const meant = requireParameters(OvndbParameters, parameters, 'nothing was changed: ');
  refuseIf(findUnsupported(cib, resource) ?? findObstacle(cluster, 'baton'));
  refuseIf(findMisread(resource.parameters, meant, options.param));
  const holder = findMaster(cluster)?.node;
  if (holder === undefined) throw new Refusal(NO_MASTER);

  const image = readImageName(cib, resource);
  const others = listOthers(cluster, holder);
  const isLive = !process.env.CIB_file;
  const verdict = isLive
    ? judgeHosts(await examineHosts({ seen, login: options, image, parameters, provider }), holder)
    : ({ kind: 'fit', restart: others, converts: false } as const);
  if (verdict.kind === 'refuse') throw new Refusal(verdict);
  const containers = isLive ? await locateContainerList([holder, ...others], options) : undefined;
  const { converts } = verdict;
  const restart = verdict.restart.filter((node) => !isExcused(cluster, node));
  const sentences = [
    ...planConfiguration(cib, resource, options.param).sentences,
    ...(containers === undefined
      ? []
      : [`map ${containers}, read-only, from which a member learns its image`]),
    ...(converts && meant.schema_upgrade !== 'manual'
      ? ["CONVERT the databases to the image's schemas"]
      : []),
  ];
  const steps = [
    ...restart.map((node) => `restart the backup on ${node} from ${image}, still with the stock agent`),
    ...describeSwitch(holder, others, 'baton', sentences),
  ];
  return {
    resource: resource.id,
    holder,
    provider,
    parameters: options.param,
    containers,
    login: options,
    restart,
    others,
    steps,
  };
}

export function planReversion(
  { cib, resource, cluster }: Observation,
  options: AdoptOptions,
  provider: string,
): Plan {
  const holder = findHolder(cluster);
  if (holder === undefined) throw new Refusal(NO_MASTER);
  // A switch that was begun must be able to go back, with or without a master.
  const isBegun = listKeptOut(cluster).length > 0;
  refuseIf(findObstacle(cluster, isBegun ? 'baton' : 'stock') ?? findSkew(cluster));
  const others = listOthers(cluster, holder);
  const { sentences } = planStockConfiguration(cib, resource, provider, readAdoption(cib, resource.id)?.undo);
  const steps = describeSwitch(holder, others, provider, sentences);
  return {
    resource: resource.id,
    holder,
    provider,
    parameters: {},
    login: options,
    restart: [],
    others,
    steps,
  };
}
