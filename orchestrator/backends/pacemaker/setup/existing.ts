import type { Cib } from '../../../../agents/lib/cib/cib';
import { listAllResources, listPrimitives, readFlag } from '../../../../agents/lib/cib/resources';
import { ControllerParameters } from '../../../../schemas/controller-parameters';
import { AGENT } from '../../../../schemas/names';
import { OvndbParameters } from '../../../../schemas/ovndb-parameters';
import { type ParameterSet, parseParameters } from '../../../../schemas/parameter';
import { findVip, listResources, readNodeParameters } from '../resource';
import { CommandError, Exit } from '../../../core/exit';
import type { Primitive, Settings } from './plan';

// Whether the CIB has a resource already. Each refuses if it has one with other settings.

type Values = Record<string, unknown>;

export const refusal = (why: string): CommandError =>
  new CommandError(Exit.refused, `nothing was changed: ${why}`);

/** With the defaults filled in, so that two spellings of one setting compare equal. */
function normalise(set: ParameterSet<Values>, typed: Record<string, string>): Values {
  const parsed = parseParameters(set, typed);
  return parsed.ok ? parsed.value : typed;
}

function refuseDifferences(id: string, present: Values, wanted: Values): void {
  const show = (value: unknown): string => (value === undefined ? 'unset' : JSON.stringify(value));
  const differences = Object.keys({ ...present, ...wanted })
    .filter((name) => present[name] !== wanted[name])
    .map((name) => `${name} is ${show(present[name])}, not ${show(wanted[name])}`);
  if (differences.length > 0) {
    throw refusal(
      `${id} exists with other settings (${differences.join('; ')}); pcs resource update changes them`,
    );
  }
}

export function hasClone(cib: Cib, { id, cloneId, parameters, northdImplied }: Settings): boolean {
  const rival = listPrimitives(cib).find((each) => each.type === AGENT.type && each.id !== id);
  if (rival)
    throw refusal(`${rival.id} already runs OVN's databases, and two resources would share their files`);
  const resource = listResources(cib).find((each) => each.id === id);
  if (!resource) return false;
  if (resource.agent === 'stock')
    throw refusal(`${id} exists, and runs the stock agent; baton adopt takes it over`);
  const clones = listAllResources(cib).filter((each) => each.kind === 'clone' && each.id === cloneId);
  if (resource.parent.id !== cloneId || !['promotable', 'notify'].every((name) => readFlag(clones, name))) {
    throw refusal(`${id} exists, but not in a clone ${cloneId} with promotable=true and notify=true`);
  }
  const present = normalise(OvndbParameters, resource.parameters);
  const northd = northdImplied && { manage_northd: present.manage_northd };
  refuseDifferences(id, present, { ...normalise(OvndbParameters, parameters), ...northd });
  return true;
}

export function hasVip(cib: Cib, { id, parameters }: Primitive): boolean {
  const { ip = '' } = parameters;
  const holder = findVip(cib, ip);
  if (!holder) return false;
  if (holder.id !== id) throw refusal(`${holder.id} already holds ${ip}; --no-vip leaves the VIP to you`);
  refuseDifferences(id, { ...readNodeParameters(cib, holder), ip }, parameters);
  return true;
}

export function hasController(cib: Cib, resource: string, { agent, parameters }: Primitive): boolean {
  const names = [undefined, resource, listResources(cib).find((each) => each.id === resource)?.parent.id];
  const wanted = normalise(ControllerParameters, parameters);
  const present = listPrimitives(cib)
    .filter(({ provider, type }) => provider === agent.provider && type === agent.type)
    .map((primitive) => ({ id: primitive.id, typed: readNodeParameters(cib, primitive) }));
  const own = present.find(({ typed }) => names.includes(typed.resource));
  if (own) {
    refuseDifferences(own.id, normalise(ControllerParameters, { ...own.typed, resource }), wanted);
    return true;
  }
  const rival = present.find(
    ({ typed }) =>
      wanted.metrics_port !== 0 &&
      normalise(ControllerParameters, typed).metrics_port === wanted.metrics_port,
  );
  if (rival)
    throw refusal(
      `${rival.id} serves metrics on the same port; choose another with --controller-param metrics_port=PORT`,
    );
  return false;
}
