import { type Claim, Claims, claimsKey } from '../../../schemas/claims';
import type { Observed } from '../../../schemas/observed';
import { valueOf } from '../../../schemas/record';
import { ANCHOR_SCORE, changesRecord, type Ruling } from '../protocol/arbiter';
import type { Change } from './changes';
import type { Cib } from './cib';
import { deletingLocation, listColocations } from './constraints';
import { findOperation, listTimeouts } from './operations';
import { addingOwnConstraint, type ResourceIds } from './own-constraints';
import { deletingRecord, readStored, storing } from './records';
import { findById, listParts, readStickiness } from './resources';

/** Covers the VIP's stop and the notifications. */
const MARGIN_MILLISECONDS = 120_000;

export function readClaims(cib: Cib, resource: string): Pick<Observed, 'claims' | 'claimsUnreadable'> {
  const stored = readStored(cib, Claims, claimsKey(resource));
  return { claims: valueOf(stored)?.claims ?? [], claimsUnreadable: stored.kind === 'unreadable' };
}

/** The change that leaves just `claims` in the record. With none, the record goes. */
export function storingClaims(cib: Cib, resource: string, claims: Claim[]): Change[] {
  const name = claimsKey(resource);
  if (claims.length > 0) return [storing(cib, resource, name, { format: 1, claims } satisfies Claims)];
  return deletingRecord(cib, name);
}

/** The resources that are colocated with this one, such as the VIP. */
export const listFollowers = (cib: Cib, { parent }: ResourceIds): string[] =>
  listColocations(cib).flatMap(({ resource, withResource }) => (withResource === parent.id ? resource : []));

/** Pacemaker adds the stickiness of what runs with the master to the master's score. */
export function isSticky(cib: Cib, resource: ResourceIds): boolean {
  return listFollowers(cib, resource)
    .flatMap((id) => listParts(cib, id))
    .some((part) => part.kind === 'primitive' && readStickiness(part) >= ANCHOR_SCORE);
}

/** Longer than a demote and a promote may take: a constraint that lapsed meanwhile would turn the move round. */
export function findLifetime(cib: Cib, resource: ResourceIds): number {
  const primitive = findById(cib, resource.id);
  const timeoutOf = (action: string): number =>
    primitive ? Math.max(...listTimeouts(primitive, findOperation(primitive, action))) : 0;
  return timeoutOf('demote') + timeoutOf('promote') + MARGIN_MILLISECONDS;
}

/** The changes that take `cib`, whose record holds `stored`, to what `ruling` asks for. */
export function enacting(cib: Cib, resource: ResourceIds, stored: Claim[], ruling: Ruling): Change[] {
  const expires = Date.now() + findLifetime(cib, resource);
  return [
    ...(changesRecord(stored, ruling) ? storingClaims(cib, resource.id, ruling.claims) : []),
    ...ruling.remove.flatMap(({ id }) => deletingLocation(cib, id)),
    ...ruling.add.map((spec) => addingOwnConstraint(cib, resource, { ...spec, expires })),
  ];
}
