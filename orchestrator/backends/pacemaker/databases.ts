import type { MemberSpec } from '../../../agents/lib/protocol/spec';
import { specifyOvn, specifySet } from '../../../agents/node/profiles';
import { OvndbParameters } from '../../../schemas/ovndb-parameters';
import { OvsdbSetParameters } from '../../../schemas/ovsdb-set-parameters';
import { type ParameterSet, parseParameters } from '../../../schemas/parameter';
import { UsageError } from '../../core/exit';
import { isSet, type Resource } from './resource';

/** Wrong ones are wrong usage. The error begins with `prefix`. */
export function requireParameters<T>(set: ParameterSet<T>, typed: Record<string, string>, prefix = ''): T {
  const parsed = parseParameters(set, typed);
  if (parsed.ok) return parsed.value;
  throw new UsageError(prefix + parsed.errors.join('; '));
}

/** The resource's databases, files, ports and keys, as its agent would have them on this node. */
export function specifyResource(resource: Resource): MemberSpec {
  const read = <T>(set: ParameterSet<T>): T =>
    requireParameters(set, resource.parameters, `cannot reach ${resource.id}: `);
  return isSet(resource)
    ? specifySet(read(OvsdbSetParameters), resource.id)
    : specifyOvn(read(OvndbParameters));
}
