import { type Claim, Claims, claimsKey } from '../../../schemas/claims';
import type { Observed } from '../../../schemas/observed';
import { valueOf } from '../../../schemas/record';
import { ANCHOR_SCORE, changesRecord, type Ruling } from '../protocol/arbiter';
import { listLineage, readMeta, readScore } from './attribute-sets';
import { type Cib, creation, deletion, findById, sectionOf } from './cib';
import { findOperation, listTimeouts } from './operations';
import { constraintMarkup, listLocations, type ResourceIds } from './own-constraints';
import { findStored, readStored, storing } from './records';
import { descendants, type Markup, select } from './xml';

/** Covers the VIP's stop and the notifications. */
const MARGIN_MILLISECONDS = 120_000;

export function readClaims(cib: Cib, resource: string): Pick<Observed, 'claims' | 'claimsUnreadable'> {
  const stored = readStored(cib, Claims, claimsKey(resource));
  return { claims: valueOf(stored)?.claims ?? [], claimsUnreadable: stored.kind === 'unreadable' };
}

/** The change that leaves just `claims` in the record. With none, the record goes. */
export function storingClaims(cib: Cib, resource: string, claims: Claim[]): Markup[] {
  const name = claimsKey(resource);
  if (claims.length > 0) return [storing(cib, resource, name, { format: 1, claims } satisfies Claims)];
  const present = findStored(cib, name);
  return present ? [deletion(present)] : [];
}

/** The resources that are colocated with this one, such as the VIP. */
export function listFollowers({ root }: Cib, { parent }: ResourceIds): string[] {
  return select(root, 'configuration', 'constraints', 'rsc_colocation').flatMap(({ attributes }) =>
    attributes['with-rsc'] === parent.id ? (attributes.rsc ?? []) : [],
  );
}

/** Pacemaker adds the stickiness of what runs with the master to the master's score. */
export function isSticky(cib: Cib, resource: ResourceIds): boolean {
  return listFollowers(cib, resource)
    .flatMap((id) => findById(cib, id) ?? [])
    .flatMap((follower) => [follower, ...descendants(follower)])
    .filter(({ name }) => name === 'primitive')
    .some((each) => readScore(readMeta(listLineage(each), 'resource-stickiness') ?? '0') >= ANCHOR_SCORE);
}

/** Longer than a demote and a promote may take: a constraint that lapsed meanwhile would turn the move round. */
export function findLifetime(cib: Cib, resource: ResourceIds): number {
  const primitive = findById(cib, resource.id);
  const timeoutOf = (action: string): number =>
    primitive ? Math.max(...listTimeouts(primitive, findOperation(primitive, action))) : 0;
  return timeoutOf('demote') + timeoutOf('promote') + MARGIN_MILLISECONDS;
}

/** The changes that take `cib`, whose record holds `stored`, to what `ruling` asks for. */
export function enacting(cib: Cib, resource: ResourceIds, stored: Claim[], ruling: Ruling): Markup[] {
  const expires = Date.now() + findLifetime(cib, resource);
  const section = sectionOf(cib, 'constraints');
  return [
    ...(changesRecord(stored, ruling) ? storingClaims(cib, resource.id, ruling.claims) : []),
    ...listLocations(cib)
      .filter(({ attributes }) => ruling.remove.some(({ id }) => id === attributes.id))
      .map(deletion),
    ...ruling.add.map((wish, index) =>
      creation(section, constraintMarkup(cib, resource, { ...wish, expires }), index),
    ),
  ];
}
