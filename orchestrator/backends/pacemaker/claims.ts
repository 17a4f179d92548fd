import { arbitrate } from '../../../agents/lib/protocol/arbiter';
import { addClaim } from '../../../agents/lib/protocol/claim-rank';
import { enacting } from '../../../agents/lib/cib/claims';
import type { Claim, Wish } from '../../../schemas/claims';
import type { Observed } from '../../../schemas/observed';
import { patchCib, untilPatched } from './cib';
import { requireQuorum } from './live';
import { observe, type Observation } from './observe';
import { refuseFiling, refuseUnreadableClaims } from '../../core/decide/claims';
import { Refusal } from '../../core/exit';
import { findUser } from './history/record';

/** Stores `claims` and sets their constraints, in one change. False if the CIB has changed since it was seen. */
async function enact({ cib, resource, cluster }: Observation, claims: Claim[]): Promise<boolean> {
  const changes = enacting(cib, resource, cluster.claims, arbitrate({ ...cluster, claims }));
  if (changes.length === 0) return true;
  if (!process.env.CIB_file) await requireQuorum();
  return patchCib(cib, changes);
}

/** `revise` gives the claims that should stand, and is asked again whenever the CIB has changed meanwhile. */
export function reviseClaims(resource: string, revise: (cluster: Observed) => Claim[]): Promise<void> {
  return untilPatched(async () => {
    const seen = await observe(resource);
    const refused = refuseUnreadableClaims(seen.cluster);
    if (refused) throw new Refusal(refused);
    return enact(seen, revise(seen.cluster));
  });
}

/** Replaces any claim of the same name. Without a `lifetime`, in milliseconds, it stands until it is released. */
export function fileClaim(resource: string, wish: Wish & { lifetime?: number }): Promise<void> {
  return reviseClaims(resource, (cluster) => {
    const refused = refuseFiling(cluster, wish);
    if (refused) throw new Refusal(refused);
    return addClaim(cluster, wish, { by: findUser(), lifetime: wish.lifetime });
  });
}

/** One that is already gone is no error. */
export function releaseClaim(resource: string, name: string): Promise<void> {
  return reviseClaims(resource, ({ claims }) => claims.filter((claim) => claim.name !== name));
}

/** One step towards what the claims ask for. If the CIB has changed since `seen`, that is left to the next call. */
export async function steer(seen: Observation): Promise<void> {
  const { claims, claimsUnreadable, quorum } = seen.cluster;
  if (quorum && !claimsUnreadable) await enact(seen, claims);
}
