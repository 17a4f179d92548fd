import type { Cib } from '../../../agents/lib/cib/cib';
import { listColocations, listOrders } from '../../../agents/lib/cib/constraints';
import { listAllResources, listPrimitives, readFlag } from '../../../agents/lib/cib/resources';
import { AGENT } from '../../../schemas/names';
import { OvndbParameters } from '../../../schemas/ovndb-parameters';
import { findVip, listResources, readNodeParameters } from '../../backends/pacemaker/resource';
import { conflict, normalise, refuseDifferences, refuseTakenIds } from './conflicts';
import { findMissingController } from './controller';
import { buildInvitation, findMissingInvitations } from './invitations';
import { buildParts, type Part, type Settings } from './parts';
import type { Plan } from './plan';

function hasClone(cib: Cib, { id, cloneId, parameters, northdImplied }: Settings): boolean {
  const rival = listPrimitives(cib).find((each) => each.type === AGENT.type && each.id !== id);
  if (rival)
    throw conflict(`${rival.id} already runs OVN's databases, and two resources would share their files`);
  const resource = listResources(cib).find((each) => each.id === id);
  if (!resource) return false;
  if (resource.agent === 'stock')
    throw conflict(`${id} exists, and runs the stock agent; baton adopt takes it over`);
  const clones = listAllResources(cib).filter((each) => each.kind === 'clone' && each.id === cloneId);
  if (resource.parent.id !== cloneId || !['promotable', 'notify'].every((name) => readFlag(clones, name))) {
    throw conflict(`${id} exists, but not in a clone ${cloneId} with promotable=true and notify=true`);
  }
  const present = normalise(OvndbParameters, resource.parameters);
  const northd = northdImplied && { manage_northd: present.manage_northd };
  refuseDifferences(id, present, { ...normalise(OvndbParameters, parameters), ...northd });
  return true;
}

function hasVip(cib: Cib, { id, parameters }: NonNullable<Settings['vip']>): boolean {
  const { ip = '' } = parameters;
  const holder = findVip(cib, ip);
  if (!holder) return false;
  if (holder.id !== id) throw conflict(`${holder.id} already holds ${ip}; --no-vip leaves the VIP to you`);
  refuseDifferences(id, { ...readNodeParameters(cib, holder), ip }, parameters);
  return true;
}

function isPresent(cib: Cib, settings: Settings, { kind }: Part): boolean {
  const { cloneId, vip } = settings;
  if (kind === 'clone' || !vip) return hasClone(cib, settings);
  if (kind === 'vip') return hasVip(cib, vip);
  return kind === 'order'
    ? listOrders(cib).some((it) => it.first === cloneId && it.firstAction === 'promote' && it.then === vip.id)
    : listColocations(cib).some(
        (it) => it.resource === vip.id && it.withResource === cloneId && it.withMaster,
      );
}

/** The parts that the CIB lacks. Refuses if it holds anything that contradicts `plan`. */
export function findMissingParts(cib: Cib, plan: Plan): Part[] {
  const { databases, controller } = plan;
  const missing = [
    ...(databases ? buildParts(cib, databases).filter((part) => !isPresent(cib, databases, part)) : []),
    ...(controller ? findMissingController(cib, plan.resource, controller) : []),
    ...findMissingInvitations(cib, plan).flatMap(buildInvitation),
  ];
  refuseTakenIds(
    cib,
    missing.flatMap(({ ids }) => ids),
  );
  return missing;
}
