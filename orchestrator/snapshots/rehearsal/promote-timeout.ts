import { findOperation, readTimeout } from '../../../agents/lib/cib/operations';
import type { Cib } from '../../backends/pacemaker/cib';
import { idOf, listPrimitives } from '../../backends/pacemaker/resource';

/** The time that Pacemaker gives the resource's promote. Where a rule may or may not apply, the least that it could be. */
export function readPromoteTimeout(cib: Cib, resource: string): number {
  const primitive = listPrimitives(cib).find((each) => idOf(each) === resource);
  if (!primitive) throw new Error(`the CIB has no resource ${resource}`);
  return readTimeout(primitive, findOperation(primitive, 'promote'));
}
