import { isIPv6 } from 'node:net';
import { AGENT } from '../../../schemas/names';
import { OvndbParameters } from '../../../schemas/ovndb-parameters';
import { requireParameters } from '../../backends/pacemaker/databases';
import { MEMBER_OPERATIONS, PRIMITIVE_META } from '../../backends/pacemaker/defaults';
import { CommandError, Exit } from '../../core/exit';
import type { Settings } from './parts';

export interface SetupOptions {
  masterIp: string;
  cidrNetmask?: string;
  nic?: string;
  manageNorthd?: boolean;
  param?: string[];
  resource: string;
  vip: boolean;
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

const misuse = (message: string): CommandError => new CommandError(Exit.usage, message);

/** Adds the `name=value` pairs that `option` gave to those `given` otherwise. */
export function readPairOptions(
  option: string,
  pairs: string[],
  known: string[],
  given = new Map<string, string>(),
): Record<string, string> {
  for (const pair of pairs) {
    const [, name = '', value] = /^\s*([^=]*?)\s*=\s*(\S.*?)\s*$/.exec(pair) ?? [];
    if (value === undefined) throw misuse(`${option} takes name=value, not ${JSON.stringify(pair)}`);
    if (!known.includes(name))
      throw misuse(`there is no parameter ${JSON.stringify(name)}; there are ${known.join(', ')}`);
    if (given.has(name)) throw misuse(`${name} is given twice`);
    given.set(name, value);
  }
  return Object.fromEntries(given);
}

function collectParameters(options: SetupOptions): Record<string, string> {
  const given = new Map([['master_ip', options.masterIp]]);
  if (options.manageNorthd) given.set('manage_northd', 'yes');
  return readPairOptions('--param', options.param ?? [], Object.keys(OvndbParameters.shape), given);
}

function readVipParameters(ip: string, { cidrNetmask, nic }: SetupOptions): { ip: string } {
  const longest = isIPv6(ip) ? 128 : 32;
  if (cidrNetmask !== undefined && !(/^[1-9]\d*$/.test(cidrNetmask) && Number(cidrNetmask) <= longest)) {
    throw misuse(
      `--cidr-netmask must be a prefix length from 1 to ${longest}, not ${JSON.stringify(cidrNetmask)}`,
    );
  }
  if (nic !== undefined && !/^\w[\w.@-]{0,14}$/.test(nic)) {
    throw misuse(`--nic must name a network interface, not ${JSON.stringify(nic)}`);
  }
  return { ip, ...(cidrNetmask && { cidr_netmask: cidrNetmask }), ...(nic && { nic }) };
}

export function readSettings(options: SetupOptions): Settings {
  const id = options.resource;
  if (!/^[A-Za-z_][\w.-]*$/.test(id)) {
    throw misuse(
      `--resource must be a letter followed by letters, digits, "_", "." or "-", not ${JSON.stringify(id)}`,
    );
  }
  const typed = collectParameters(options);
  const { master_ip } = requireParameters(OvndbParameters, typed);
  if (!options.vip && (options.cidrNetmask ?? options.nic) !== undefined) {
    throw misuse('--cidr-netmask and --nic describe the VIP, which --no-vip leaves out');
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
    vip: options.vip ? vip : undefined,
  };
}
