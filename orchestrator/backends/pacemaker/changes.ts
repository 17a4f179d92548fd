import type { Change } from '../../../agents/lib/cib/changes';
import { deletingLocation, hasLocation } from '../../../agents/lib/cib/constraints';
import { addingOwnConstraint, constraintId } from '../../../agents/lib/cib/own-constraints';
import type { Observation } from './observe';

// What an update adds to the CIB besides its record. Each goes into one patch with the record that tells of it.

const keepOutId = ({ resource }: Observation, node: string): string =>
  constraintId(resource.id, { kind: 'keep-out', node });

export const keepingOut = (seen: Observation, node: string): Change[] =>
  hasLocation(seen.cib, keepOutId(seen, node))
    ? []
    : [addingOwnConstraint(seen.cib, seen.resource, { kind: 'keep-out', node })];

export const lettingIn = (seen: Observation, node: string): Change[] =>
  deletingLocation(seen.cib, keepOutId(seen, node));
