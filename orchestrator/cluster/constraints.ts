import { constraintId, constraintMarkup, type ConstraintWish } from '../../agents/pacemaker/own-constraints';
import { addToCib, type Cib } from './cib';
import type { Resource } from './resource';
import { runTool } from './tools';

export { constraintId, constraintMarkup, readOwnConstraints } from '../../agents/pacemaker/own-constraints';

/** False, with nothing changed, if the CIB is no longer `seen`. */
export function addConstraints(seen: Cib, resource: Resource, wishes: ConstraintWish[]): Promise<boolean> {
  return addToCib(
    seen,
    wishes.map((wish) => ({ section: 'constraints', markup: constraintMarkup(seen, resource, wish) })),
  );
}

/** One change. Those that are already gone are no error. */
export async function removeConstraints(resource: string, wishes: ConstraintWish[]): Promise<void> {
  const ids = wishes.map((wish) => `@id='${constraintId(resource, wish)}'`).join(' or ');
  const xpath = `/cib/configuration/constraints/rsc_location[${ids}]`;
  await runTool('cibadmin', ['--delete-all', '--force', '--xpath', xpath]);
}
