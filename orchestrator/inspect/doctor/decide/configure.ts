import {
  defineLocation,
  type Definition,
  findFreeId,
  invitationId,
} from '../../../../agents/lib/cib/decide/definitions';
import { toAddConstraints, toSetValue } from '../../../../agents/lib/cib/decide/mends';
import type { Configuration } from './check';
import { type Mend, run, setMeta } from './mend';

// The mends that depend on how the cluster is configured.

/** The location constraints that let `rsc` run on `nodes` in an opt-in cluster. */
export const buildInvitations = ({ ids }: Configuration, rsc: string, nodes: string[]): Definition[] =>
  nodes.map((node) => defineLocation(findFreeId(invitationId(rsc, node), ids), rsc, node, '0'));

/** In one change. */
export const invite = (configuration: Configuration, rsc: string, nodes: string[]): Mend =>
  run(...toAddConstraints(buildInvitations(configuration, rsc, nodes)));

/** crm_resource refuses to choose between two sets that have the name. */
export function overrideMeta(
  { repeatedMeta }: Configuration,
  resource: string,
  name: string,
  value: string,
): Mend {
  const pair = repeatedMeta.find((each) => each.resource === resource && each.name === name);
  return pair ? run(...toSetValue(pair.id, value)) : setMeta(resource, name, value);
}
