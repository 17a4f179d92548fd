import * as z from 'zod/mini';

/** The cluster property that holds the `Claims`. Any node writes it, by compare-and-swap. */
export const claimsProperty = (resource: string): string => `baton-claims-${resource}`;

/** Highest priority first. */
export const ClaimKind = z.enum(['restore', 'hold', 'update', 'switchover']);
export type ClaimKind = z.infer<typeof ClaimKind>;

/** A named wish about where the master should, or should not, be. */
export const Claim = z.object({
  name: z.string(),
  kind: ClaimKind,
  to: z.optional(z.string()),
  from: z.optional(z.string()),
  by: z.string(),
  /** Milliseconds since 1970, as is `expires`. */
  since: z.int(),
  /** Absent for a claim that stands until it is released. */
  expires: z.optional(z.int()),
});
export type Claim = z.infer<typeof Claim>;

export const Claims = z.object({ format: z.literal(1), claims: z.array(Claim) });
export type Claims = z.infer<typeof Claims>;
