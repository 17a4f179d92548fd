import { type Claim, ClaimKind } from '../../../../schemas/claims';
import type { OwnConstraint } from '../../../../schemas/observed';
import { buildCluster } from '../../observed';

export const NOW = buildCluster().now;

/** `spelling` is `NAME to NODE` or `NAME from NODE`. A name that is no kind of claim is a hold's. */
export function buildClaim(spelling: string, changes: Partial<Claim> = {}): Claim {
  const [name = '', way = '', node] = spelling.split(' ');
  return {
    name,
    kind: ClaimKind.safeParse(name).data ?? 'hold',
    [way]: node,
    by: 'ada',
    since: 1,
    ...changes,
  };
}

export const aimAt = (node: string): OwnConstraint => ({
  id: `to-${node}`,
  kind: 'hand-over-to',
  node,
  expires: NOW + 1,
});
