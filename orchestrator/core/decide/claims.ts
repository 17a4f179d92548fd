import { arbitrate, type Verdict } from '../../../agents/lib/protocol/arbiter';
import { addClaim, weighClaims } from '../../../agents/lib/protocol/claim-rank';
import { type Claim, type ClaimRequest, claimsKey, MOST_HOLDS } from '../../../schemas/claims';
import type { Observed } from '../../../schemas/observed';
import { refuse, type Refused, refuseUnreadableRecord } from './progress';

/** The claim with which an update moves the master. */
export const UPDATE_CLAIM = { name: 'update', kind: 'update' } as const;

export const findUpdateClaim = ({ claims }: Observed): Claim | undefined =>
  claims.find(({ name }) => name === UPDATE_CLAIM.name);

/** The cluster as it would be with `request` filed. */
export const withClaim = (cluster: Observed, request: ClaimRequest): Observed => ({
  ...cluster,
  claims: addClaim(cluster, request, { by: '' }),
});

/** Which standing claim would beat `request`, in words. */
export function findOverruling(cluster: Observed, request: ClaimRequest): string | undefined {
  return weighClaims(withClaim(cluster, request)).find(({ claim }) => claim.name === request.name)?.overruled;
}

/** How the claim of this name stands. Undefined if there is none. */
export function findVerdict(cluster: Observed, name: string): Verdict | undefined {
  return arbitrate(cluster).verdicts.find(({ claim }) => claim.name === name);
}

export const refuseUnreadableClaims = ({ claimsUnreadable, resource }: Observed): Refused | undefined =>
  claimsUnreadable ? refuseUnreadableRecord(claimsKey(resource)) : undefined;

export function refuseFiling(cluster: Observed, request: ClaimRequest): Refused | undefined {
  const holds = withClaim(cluster, request).claims.filter(({ kind }) => kind === 'hold');
  if (request.kind !== 'hold' || holds.length <= MOST_HOLDS) return refuseUnreadableClaims(cluster);
  return refuse('too-many-claims', `there are ${MOST_HOLDS} holds already; release one first`);
}
