import type { MemberSpec } from '../../../agents/lib/protocol/spec';
import { OvndbParameters } from '../../../schemas/ovndb-parameters';
import { OvsdbSetParameters } from '../../../schemas/ovsdb-set-parameters';
import { type ParameterSet, parseParameters } from '../../../schemas/parameter';
import { CommandError, Exit } from '../../core/exit';
import { isSet, type Resource } from './resource';
import { specifyOvn, specifySet } from '../../../agents/node/profiles';

function requireParameters<T>(set: ParameterSet<T>, resource: Resource): T {
  const parsed = parseParameters(set, resource.parameters);
  if (parsed.ok) return parsed.value;
  throw new CommandError(Exit.usage, `cannot reach ${resource.id}: ${parsed.errors.join('; ')}`);
}

/** The resource's databases, files, ports and keys, as its agent would have them on this node. */
export const specifyResource = (resource: Resource): MemberSpec =>
  isSet(resource)
    ? specifySet(requireParameters(OvsdbSetParameters, resource), resource.id)
    : specifyOvn(requireParameters(OvndbParameters, resource));
