import { type Markup, select } from '../../../agents/lib/cib/xml';
import { consentKey, type SchemaConsent } from '../../../schemas/schema-consent';
import { creation, deletion, sectionOf } from './cib';
import { constraintId, constraintMarkup } from '../../../agents/lib/cib/own-constraints';
import type { Observation } from './observe';
import { findStored, storing } from './records';
import { idOf } from './resource';

// What an update adds to the CIB besides its record. Each goes into one patch with the record that tells of it.

function findKeepOut({ cib, resource }: Observation, node: string): ReturnType<typeof select> {
  const id = constraintId(resource.id, { kind: 'keep-out', node });
  return select(sectionOf(cib, 'constraints'), 'rsc_location').filter((location) => idOf(location) === id);
}

export function keepingOut(seen: Observation, node: string): Markup[] {
  if (findKeepOut(seen, node).length > 0) return [];
  const { cib, resource } = seen;
  return [
    creation(sectionOf(cib, 'constraints'), constraintMarkup(cib, resource, { kind: 'keep-out', node })),
  ];
}

export const lettingIn = (seen: Observation, node: string): Markup[] => findKeepOut(seen, node).map(deletion);

export function deletingStored({ cib }: Observation, name: string): Markup[] {
  const stored = findStored(cib, name);
  return stored ? [deletion(stored)] : [];
}

/** Undefined withdraws it. */
export function consenting(seen: Observation, consent: SchemaConsent | undefined): Markup[] {
  const { id } = seen.resource;
  return consent ? [storing(seen.cib, id, consentKey(id), consent)] : deletingStored(seen, consentKey(id));
}
