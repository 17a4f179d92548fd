import { findOperation, readTimeout } from '../../../agents/lib/cib/operations';
import { requirePrimitive } from '../../../agents/lib/cib/resources';
import type { Cib } from '../../../agents/lib/cib/cib';

/** The time that Pacemaker gives the resource's promote. Where a rule may or may not apply, the least that it could be. */
export function readPromoteTimeout(cib: Cib, resource: string): number {
  const primitive = requirePrimitive(cib, resource);
  return readTimeout(primitive, findOperation(primitive, 'promote'));
}
