import { type Claim, ClaimKind, type ClaimRequest } from '../../../schemas/claims';
import type { Board } from './successor';

export const admits = ({ to, from }: Pick<ClaimRequest, 'to' | 'from'>, node: string): boolean =>
  node !== from && (to === undefined || node === to);

export const isSameClaim = (a: ClaimRequest, b: ClaimRequest): boolean =>
  a.name === b.name && a.kind === b.kind && a.to === b.to && a.from === b.from;

export const hasExpired = ({ expires = Infinity }: Claim, now: number): boolean => expires <= now;

/** By kind, and among equals the older first. */
export function rankClaims(claims: Claim[]): Claim[] {
  const rank = ({ kind }: Claim): number => ClaimKind.options.indexOf(kind);
  return [...claims].sort((a, b) => rank(a) - rank(b) || a.since - b.since || (a.name < b.name ? -1 : 1));
}

function describeHold({ name, to, from = '' }: Claim): string {
  return `the master is held ${to === undefined ? `off ${from}` : `on ${to}`} by claim ${name}`;
}

/**
 * The claims in force, best first. One is overruled if no node suits both it and those before it. The members'
 * health plays no part, so a claim does not lose its rank while its node is down.
 */
export function weighClaims({ claims, members, now }: Board): { claim: Claim; overruled?: string }[] {
  const ranked = rankClaims(claims.filter((claim) => !hasExpired(claim, now)));
  const nodes = [...members.map(({ node }) => node), ...ranked.flatMap(({ to }) => to ?? [])];
  const upheld: Claim[] = [];
  return ranked.map((claim) => {
    const own = nodes.filter((node) => admits(claim, node));
    if (own.length === 0) return { claim };
    if (own.some((node) => upheld.every((each) => admits(each, node)))) {
      upheld.push(claim);
      return { claim };
    }
    const rivals = own.map((node) => upheld.find((each) => !admits(each, node)));
    return {
      claim,
      overruled: upheld
        .filter((each) => rivals.includes(each))
        .map(describeHold)
        .join(', and '),
    };
  });
}

/** The claims with this one in place of any of its name. The same claim keeps its age, and gets its tries back. */
export function addClaim(
  { claims, now }: Pick<Board, 'claims' | 'now'>,
  { name, kind, to, from, convert }: ClaimRequest,
  { by, lifetime }: { by: string; lifetime?: number },
): Claim[] {
  const standing = claims.filter((claim) => !hasExpired(claim, now));
  const same = standing.find((each) => isSameClaim(each, { name, kind, to, from }));
  // A node whose clock is behind must not jump the queue.
  const since = same?.since ?? Math.max(now, ...standing.map((each) => each.since + 1));
  const expires = lifetime === undefined ? undefined : now + Math.ceil(lifetime);
  return [
    ...standing.filter((each) => each.name !== name),
    { name, kind, to, from, by, since, expires, convert },
  ];
}
