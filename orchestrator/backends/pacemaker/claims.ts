import type { Change } from '../../../agents/lib/cib/changes';
import { enacting } from '../../../agents/lib/cib/claims';
import { arbitrate } from '../../../agents/lib/protocol/arbiter';
import { addClaim } from '../../../agents/lib/protocol/claim-rank';
import type { Claim, ClaimRequest } from '../../../schemas/claims';
import type { Observed } from '../../../schemas/observed';
import { refuseFiling, refuseUnreadableClaims } from '../../core/decide/claims';
import { refuseIf } from '../../core/exit';
import { findUser } from '../../nodes/tools';
import { changeCib, commitCib } from './live';
import type { Observation } from './observe';

/** Stores `claims` and sets their constraints. */
const applying = ({ cib, resource, cluster }: Observation, claims: Claim[]): Change[] =>
  enacting(cib, resource, cluster.claims, arbitrate({ ...cluster, claims }));

/** `revise` gives the claims that should stand, and is asked again whenever the CIB has changed meanwhile. */
export function reviseClaims(resource: string, revise: (cluster: Observed) => Claim[]): Promise<void> {
  return changeCib(resource, (seen) => {
    refuseIf(refuseUnreadableClaims(seen.cluster));
    return applying(seen, revise(seen.cluster));
  });
}

/** Replaces any claim of the same name. Without a `lifetime`, in milliseconds, it stands until it is released. */
export function fileClaim(resource: string, request: ClaimRequest & { lifetime?: number }): Promise<void> {
  return reviseClaims(resource, (cluster) => {
    refuseIf(refuseFiling(cluster, request));
    return addClaim(cluster, request, { by: findUser(), lifetime: request.lifetime });
  });
}

/** One that is already gone is no error. */
export function releaseClaim(resource: string, name: string): Promise<void> {
  return reviseClaims(resource, ({ claims }) => claims.filter((claim) => claim.name !== name));
}

/** One step towards what the claims ask for. If the CIB has changed since `seen`, that is left to the next call. */
export async function advanceClaims(seen: Observation): Promise<void> {
  const { claims, claimsUnreadable, quorum } = seen.cluster;
  if (quorum && !claimsUnreadable) await commitCib(seen, applying(seen, claims));
}
