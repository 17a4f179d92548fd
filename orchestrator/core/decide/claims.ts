import { arbitrate, type Verdict } from '../../../agents/lib/protocol/arbiter';
import { addClaim, weighClaims } from '../../../agents/lib/protocol/claim-rank';
import { type Claim, type ClaimRequest, claimsKey, MOST_HOLDS } from '../../../schemas/claims';
import type { Observed } from '../../../schemas/observed';
import { refuse, type Refused, refuseUnreadableRecord } from './progress';

/** The claim with which an update moves the master. */
export const UPDATE_CLAIM = { name: 'update', kind: 'update' } as const;

export const findUpdateClaim = ({ claims }: Observed): Claim | undefined =>
  claims.find(({ name }) => name === UPDATE_CLAIM.name);

/** The cluster as it would be with `wish` filed. */
export const supposeFiled = (cluster: Observed, wish: ClaimRequest): Observed => ({
  ...cluster,
  claims: addClaim(cluster, wish, { by: '' }),
});

/** Which standing claim would beat `wish`, in words. */
export function findOverruling(cluster: Observed, wish: ClaimRequest): string | undefined {
  return weighClaims(supposeFiled(cluster, wish)).find(({ claim }) => claim.name === wish.name)?.overruled;
}

/** How the claim of this name stands. Undefined if there is none. */
export function findVerdict(cluster: Observed, name: string): Verdict | undefined {
  return arbitrate(cluster).verdicts.find(({ claim }) => claim.name === name);
}

export const refuseUnreadableClaims = ({ claimsUnreadable, resource }: Observed): Refused | undefined =>
  claimsUnreadable ? refuseUnreadableRecord(claimsKey(resource)) : undefined;

export function refuseFiling(cluster: Observed, wish: ClaimRequest): Refused | undefined {
  const holds = supposeFiled(cluster, wish).claims.filter(({ kind }) => kind === 'hold');
  if (wish.kind !== 'hold' || holds.length <= MOST_HOLDS) return refuseUnreadableClaims(cluster);
  return refuse('too-many-claims', `there are ${MOST_HOLDS} holds already; release one first`);
}
