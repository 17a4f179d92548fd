import { readMeta } from '../../../agents/lib/cib/attribute-sets';
import { select } from '../../../agents/lib/cib/xml';
import { OvndbParameters } from '../../../schemas/ovndb-parameters';
import { parseParameters, readBoolean } from '../../../schemas/parameter';
import { type Cib, isPromoted } from '../../backends/pacemaker/cib';
import {
  findVip,
  idOf,
  listPrimitives,
  listResources,
  readNodeParameters,
} from '../../backends/pacemaker/resource';
import { AGENT } from '../../../schemas/names';
import { conflict, refuseDifferences, refuseTakenIds } from './conflicts';
import { findMissingController } from './controller';
import { buildInvitation, findMissingInvitations } from './invitations';
import type { Plan } from './plan';
import { buildParts, type Part, type Settings } from '../../backends/pacemaker/configuration';

/** With the defaults filled in, so that two spellings of one setting compare equal. */
function interpret(typed: Record<string, string>): Record<string, unknown> {
  const parsed = parseParameters(OvndbParameters, typed);
  return parsed.ok ? parsed.value : typed;
}

function hasClone(cib: Cib, { id, cloneId, parameters, northdImplied }: Settings): boolean {
  const rival = listPrimitives(cib).find((each) => each.attributes.type === AGENT.type && idOf(each) !== id);
  if (rival)
    throw conflict(`${idOf(rival)} already runs OVN's databases, and two resources would share their files`);
  const resource = listResources(cib).find((each) => each.id === id);
  if (!resource) return false;
  if (resource.agent === 'stock')
    throw conflict(`${id} exists, and runs the stock agent; baton adopt takes it over`);
  const clone = select(cib.root, 'configuration', 'resources', 'clone').find(
    (each) => idOf(each) === resource.parent.id,
  );
  if (
    resource.parent.id !== cloneId ||
    !['promotable', 'notify'].every((name) => readBoolean(readMeta(clone ? [clone] : [], name) ?? ''))
  ) {
    throw conflict(`${id} exists, but not in a clone ${cloneId} with promotable=true and notify=true`);
  }
  const present = interpret(resource.parameters);
  const northd = northdImplied && { manage_northd: present.manage_northd };
  refuseDifferences(id, present, { ...interpret(parameters), ...northd });
  return true;
}

function hasVip(cib: Cib, { id, parameters }: NonNullable<Settings['vip']>): boolean {
  const holder = findVip(cib, parameters.ip);
  if (!holder) return false;
  if (idOf(holder) !== id)
    throw conflict(`${idOf(holder)} already holds ${parameters.ip}; --no-vip leaves the VIP to you`);
  refuseDifferences(id, { ...readNodeParameters(cib, holder), ip: parameters.ip }, parameters);
  return true;
}

function isPresent(cib: Cib, settings: Settings, { kind }: Part): boolean {
  const { cloneId, vip } = settings;
  if (kind === 'clone' || !vip) return hasClone(cib, settings);
  if (kind === 'vip') return hasVip(cib, vip);
  return select(cib.root, 'configuration', 'constraints', `rsc_${kind}`).some(({ attributes: is }) =>
    kind === 'order'
      ? is.first === cloneId && is['first-action'] === 'promote' && is.then === vip.id
      : is.rsc === vip.id && is['with-rsc'] === cloneId && isPromoted(is['with-rsc-role']),
  );
}

/** The parts that the CIB lacks. Refuses if it holds anything that contradicts `plan`. */
export function findMissingParts(cib: Cib, plan: Plan): Part[] {
  const { databases, controller } = plan;
  const missing = [
    ...(databases ? buildParts(cib, databases).filter((part) => !isPresent(cib, databases, part)) : []),
    ...(controller ? findMissingController(cib, controller) : []),
    ...findMissingInvitations(cib, plan).flatMap(buildInvitation),
  ];
  refuseTakenIds(
    cib,
    missing.flatMap(({ ids }) => ids),
  );
  return missing;
}
