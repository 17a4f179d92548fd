import { isIP } from 'node:net';
import * as z from 'zod/mini';
import type { NodeAnswer } from '../../../../schemas/adoption';
import { OvndbParameters } from '../../../../schemas/ovndb-parameters';
import { refuse, type Refused } from '../../../core/decide/progress';

type Typed = Record<string, string>;

/** The stock agent's parameters that the running servers were started with. */
export const FIXED_PARAMETERS = /^(master_ip|ovn_ctl|[ns]b_master_(port|protocol)|ovn_[ns]b_db_\w+)$/;

const OTHER_STOCK_PARAMETERS =
  /^(manage_northd|listen_on_master_ip_only|inactive_probe_interval(_to_master)?)$/;

/** The stock agent knows only `yes` for one flag and only `no` for the other, and takes any other text for the default. */
const readAsStock = (typed: Typed): Record<'manage_northd' | 'listen_on_master_ip_only', boolean> => ({
  manage_northd: typed.manage_northd === 'yes',
  listen_on_master_ip_only: typed.listen_on_master_ip_only !== 'no',
});

const FLAGS = ['manage_northd', 'listen_on_master_ip_only'] as const;

const spell = (flag: boolean): string => (flag ? 'yes' : 'no');

/** A flag that would change its meaning with the agent. `given` is what the operator has now said. */
export function findMisread(typed: Typed, meant: OvndbParameters, given: Typed): Refused | undefined {
  const stock = readAsStock(typed);
  const name = FLAGS.find((each) => !(each in given) && stock[each] !== meant[each]);
  return (
    name &&
    refuse(
      'ambiguous-parameter',
      `the stock agent takes ${name}=${typed[name] ?? ''} for ${spell(stock[name])}, and Baton for ${spell(meant[name])}; say which with --param ${name}=${spell(stock[name])}`,
    )
  );
}

/** The stock agent sets the probe only when it creates its Connection row, and Baton keeps the row to the parameter. */
export function findTunedProbe(
  master: NodeAnswer | undefined,
  meant: OvndbParameters,
  given: Typed,
): Refused | undefined {
  const probes = Object.values(master?.servers ?? {}).flatMap(({ probe }) => probe ?? []);
  // The default leaves a probe that was tuned by hand as it is.
  const isDefault =
    meant.inactive_probe_interval === z.parse(OvndbParameters.shape.inactive_probe_interval, '');
  const tuned = probes.filter((probe) => probe !== meant.inactive_probe_interval);
  if (tuned.length === 0 || isDefault || 'inactive_probe_interval' in given) return undefined;
  const mildest = probes.includes(0) ? 0 : Math.max(...probes);
  return refuse(
    'ambiguous-parameter',
    `clients have an inactivity probe of ${[...new Set(probes)].join(' and ')} ms, and Baton would set inactive_probe_interval's ${meant.inactive_probe_interval}; say which with --param inactive_probe_interval=${mildest}`,
  );
}

/** Each of Baton's parameters as the stock agent needs it typed. Undefined where that agent has none such. */
export function spellForStock(typed: Typed, meant: OvndbParameters): Record<string, string | undefined> {
  const values = new Map<string, unknown>(Object.entries(meant));
  const pairs = Object.entries(typed).flatMap(([name, text]): [string, string | undefined][] => {
    const value = values.get(name);
    if (!values.has(name)) return [];
    if (!FIXED_PARAMETERS.test(name) && !OTHER_STOCK_PARAMETERS.test(name)) return [[name, undefined]];
    if (typeof value === 'boolean') return [[name, spell(value)]];
    if (name === 'master_ip' && isIP(meant.master_ip) === 6) return [[name, `[${meant.master_ip}]`]];
    return [[name, name.endsWith('_protocol') ? text.trim().toLowerCase() : text.trim()]];
  });
  return Object.fromEntries(pairs);
}
