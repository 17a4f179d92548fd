import { type Cib, listIds } from '../../../../agents/lib/cib/cib';
import {
  defineLocation,
  type Definition,
  findFreeId,
  invitationId,
} from '../../../../agents/lib/cib/decide/definitions';
import { toAddConstraints, toSetValue } from '../../../../agents/lib/cib/decide/mends';
import type { OperationEdit } from '../../../../agents/lib/cib/operation-mends';
import { type ConfiguredResource, findById, findMeta } from '../../../../agents/lib/cib/resources';
import { listPairSets } from '../../../../agents/lib/cib/settings';
import type { Resource } from '../../../backends/pacemaker/resource';
import type { CheckInput } from '../decide/check';
import { type Mend, run } from '../decide/mend';

// The checks of the configuration, each of which asks one reading of the CIB for what it judges, and the mends that they share.

export interface Configured extends CheckInput {
  cib: Cib;
  resource: Resource;
  primitive: ConfiguredResource;
}

/** A finding whose mend is yet to be spelled. */
export interface OperationFault {
  code: string;
  why: string;
  edit: OperationEdit;
}

export const freeId = (cib: Cib, wanted: string): string => findFreeId(wanted, listIds(cib));

/** The location constraints that let `rsc` run on `nodes` in an opt-in cluster. */
export const buildInvitations = (cib: Cib, rsc: string, nodes: string[]): Definition[] =>
  nodes.map((node) => defineLocation(freeId(cib, invitationId(rsc, node)), rsc, node, '0'));

/** In one change. */
export const invite = (cib: Cib, rsc: string, nodes: string[]): Mend =>
  run(...toAddConstraints(buildInvitations(cib, rsc, nodes)));

export function setMeta(cib: Cib, id: string, name: string, value: string): Mend {
  const resource = findById(cib, id);
  const pairs = listPairSets(cib, 'resource').flatMap((set) => (set.owner === id ? set.pairs : []));
  const rivals = pairs.filter((pair) => pair.name === name);
  const prevailing = resource && rivals.find((pair) => pair.id === findMeta([resource], name)?.id);
  // crm_resource refuses to choose between two sets that have the name.
  if (prevailing && rivals.length > 1) return run(...toSetValue(prevailing.id, value));
  // Without --force, a value that a clone's primitive has would be changed in the clone's stead.
  const setting = ['--set-parameter', name, '--parameter-value', value];
  return run('crm_resource', '--resource', id, '--meta', '--force', ...setting);
}
