import { isIPv6 } from 'node:net';
import type { PrimitiveSettings } from '../../../../agents/lib/cib/decide/definitions';
import { CONTROLLER } from '../../../../agents/node/profiles';
import { ControllerParameters } from '../../../../schemas/controller-parameters';
import { AGENT } from '../../../../schemas/names';
import { OvndbParameters } from '../../../../schemas/ovndb-parameters';
import { readCib } from '../cib';
import { requireParameters } from '../databases';
import { MEMBER_OPERATIONS, type Operation, PRIMITIVE_META } from '../defaults';
import { findResource } from '../resource';
import { UsageError } from '../../../core/exit';

// From the options of `baton setup` to the resources that they ask for.

export const DEFAULT_RESOURCE = 'ovndb_servers';

export interface PlanOptions {
  masterIp?: string;
  cidrNetmask?: string;
  nic?: string;
  manageNorthd?: boolean;
  param?: string[];
  resource?: string;
  vip?: boolean;
  controller?: boolean;
  controllerParam?: string[];
  print?: boolean;
}

/** What the CIB and pcs are both told of a resource. */
export interface Primitive extends Omit<PrimitiveSettings, 'operations'> {
  operations: Operation[];
}

/** The databases' resource. Its parameters are `manage_northd` and those that the operator gave, so that the rest follow the agent's defaults. */
export interface Settings extends Primitive {
  cloneId: string;
  /** The operator said nothing of northd. A new resource then runs it, and one that exists stays as it is. */
  northdImplied: boolean;
  vip?: Primitive & { colocationId: string; orderId: string };
}

/** What `baton setup` is to create. Without `databases`, their resource exists. */
export interface Plan {
  resource: string;
  databases?: Settings;
  controller?: Primitive;
}

const VIP = {
  agent: { class: 'ocf', provider: 'heartbeat', type: 'IPaddr2' },
  meta: PRIMITIVE_META,
  operations: [
    { name: 'start', timeout: 20 },
    { name: 'stop', timeout: 20 },
    { name: 'monitor', timeout: 20, interval: 10 },
  ],
};

export const spellPairs = (pairs: Record<string, string>): string[] =>
  Object.entries(pairs).map((pair) => pair.join('='));

/** Adds the `name=value` pairs that `option` gave to those `given` otherwise. */
function readPairOptions(
  option: string,
  pairs: string[],
  known: string[],
  given = new Map<string, string>(),
): Record<string, string> {
  for (const pair of pairs) {
    const [, name = '', value] = /^\s*([^=]*?)\s*=\s*(\S.*?)\s*$/.exec(pair) ?? [];
    if (value === undefined) throw new UsageError(`${option} takes name=value, not ${JSON.stringify(pair)}`);
    if (!known.includes(name))
      throw new UsageError(`there is no parameter ${JSON.stringify(name)}; there are ${known.join(', ')}`);
    if (given.has(name)) throw new UsageError(`${name} is given twice`);
    given.set(name, value);
  }
  return Object.fromEntries(given);
}

function readVipParameters(ip: string, { cidrNetmask, nic }: PlanOptions): { ip: string } {
  const longest = isIPv6(ip) ? 128 : 32;
  if (cidrNetmask !== undefined && !(/^[1-9]\d*$/.test(cidrNetmask) && Number(cidrNetmask) <= longest)) {
    throw new UsageError(
      `--cidr-netmask must be a prefix length from 1 to ${longest}, not ${JSON.stringify(cidrNetmask)}`,
    );
  }
  if (nic !== undefined && !/^\w[\w.@-]{0,14}$/.test(nic)) {
    throw new UsageError(`--nic must name a network interface, not ${JSON.stringify(nic)}`);
  }
  return { ip, ...(cidrNetmask && { cidr_netmask: cidrNetmask }), ...(nic && { nic }) };
}

export function readSettings(options: PlanOptions & { masterIp: string }): Settings {
  const { resource: id = DEFAULT_RESOURCE, vip: wantsVip = true } = options;
  if (!/^[A-Za-z_][\w.-]*$/.test(id)) {
    throw new UsageError(
      `--resource must be a letter followed by letters, digits, "_", "." or "-", not ${JSON.stringify(id)}`,
    );
  }
  const given = new Map([['master_ip', options.masterIp]]);
  if (options.manageNorthd) given.set('manage_northd', 'yes');
  const typed = readPairOptions('--param', options.param ?? [], Object.keys(OvndbParameters.shape), given);
  const { master_ip } = requireParameters(OvndbParameters, typed);
  if (!wantsVip && (options.cidrNetmask ?? options.nic) !== undefined) {
    throw new UsageError('--cidr-netmask and --nic describe the VIP, which --no-vip leaves out');
  }
  const vip = {
    ...VIP,
    id: `${id}-vip`,
    colocationId: `${id}-vip-with-master`,
    orderId: `${id}-vip-after-promote`,
    parameters: readVipParameters(master_ip, options),
  };
  return {
    id,
    agent: AGENT,
    meta: PRIMITIVE_META,
    operations: MEMBER_OPERATIONS,
    cloneId: `${id}-clone`,
    parameters: { ...typed, master_ip, manage_northd: typed.manage_northd ?? 'yes' },
    northdImplied: typed.manage_northd === undefined,
    vip: wantsVip ? vip : undefined,
  };
}

/** `pairs` are what `--controller-param` gave. */
function planController(resource: string, pairs: string[] = []): Primitive {
  const known = Object.keys(ControllerParameters.shape).filter((name) => name !== 'resource');
  const parameters = { resource, ...readPairOptions('--controller-param', pairs, known) };
  requireParameters(ControllerParameters, parameters);
  return {
    id: `${resource}-controller`,
    agent: { ...AGENT, type: CONTROLLER.name },
    parameters,
    // It is tied to no other resource: it must outlive the members to report on them, and weigh on no promotion.
    meta: { ...PRIMITIVE_META, 'migration-threshold': '3', 'resource-stickiness': '100' },
    // Two controllers only take a snapshot too many, so a stop that fails must not get a member's node fenced.
    operations: CONTROLLER.actions
      .filter(({ name }) => ['start', 'stop', 'monitor'].includes(name))
      .map((action) => (action.name === 'stop' ? { ...action, onFail: 'ignore' } : action)),
  };
}

export async function makePlan(options: PlanOptions): Promise<Plan> {
  const { masterIp, controller, controllerParam, vip = true } = options;
  if (controllerParam && !controller) throw new UsageError('--controller-param needs --controller');
  const forDatabases = options.cidrNetmask ?? options.nic ?? options.manageNorthd ?? options.param;
  if (masterIp === undefined && (!controller || !vip || forDatabases !== undefined))
    throw new UsageError("required option '--master-ip <ip>' not specified");
  const databases = masterIp === undefined ? undefined : readSettings({ ...options, masterIp });
  // With the resource named, --print needs no cluster.
  const named = options.print ? options.resource : undefined;
  const resource = databases?.id ?? named ?? findResource(await readCib(), options.resource).id;
  return {
    resource,
    databases,
    controller: controller ? planController(resource, controllerParam) : undefined,
  };
}
