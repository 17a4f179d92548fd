import * as z from 'zod/mini';

/** The record that holds the `Claims`. Any node writes it, by compare-and-swap. */
export const claimsKey = (resource: string): string => `baton-claims-${resource}`;

/** Highest priority first. */
export const ClaimKind = z.enum(['restore', 'hold', 'update', 'switchover']);

/** Milliseconds since 1970, as far as a date can hold them. */
const Time = z.int().check(z.gte(0), z.lte(8.64e15));

/** A named wish about where the master should, or should not, be. */
export const Claim = z.object({
  name: z.string(),
  kind: ClaimKind,
  to: z.optional(z.string()),
  from: z.optional(z.string()),
  by: z.string(),
  since: Time,
  /** Absent for a claim that stands until it is released. */
  expires: z.optional(Time),
  /** Whoever filed it was told that the move converts the schemas. It is good for one move. */
  convert: z.optional(z.boolean()),
  /** How many hand-overs were begun for it since the master last stayed where it asks. */
  tries: z.optional(z.int()),
  /** When the last of those ended well. Absent once the master has left again. */
  arrived: z.optional(Time),
});
export type Claim = z.infer<typeof Claim>;

export const Claims = z.object({ format: z.literal(1), claims: z.array(Claim) });
export type Claims = z.infer<typeof Claims>;

/** A claim as it is asked for. */
export type ClaimRequest = Pick<Claim, 'name' | 'kind' | 'to' | 'from' | 'convert'>;

export const MOST_HOLDS = 16;

/** Why a hold may not have this name. The other kinds of claim are named after their kind. */
export function faultHoldName(name: string): string | undefined {
  if (!/^[a-z0-9][\w.-]{0,63}$/i.test(name))
    return 'a name has at most 64 letters, digits, dots, dashes and underscores, and begins with a letter or digit';
  const reserved = name !== 'hold' && ClaimKind.safeParse(name).success;
  return reserved ? `the name ${name} is reserved for Baton's own claim` : undefined;
}

/**
 * - moving: a hand-over is under way, or about to be
 * - waiting: no member that it asks for can take over now
 * - overruled: it cannot be met together with the claims that outrank it
 * - abandoned: its hand-overs did not last, and it moves nothing until it is filed again
 */
export const ClaimState = z.enum(['satisfied', 'moving', 'waiting', 'overruled', 'abandoned', 'expired']);
export type ClaimState = z.infer<typeof ClaimState>;
