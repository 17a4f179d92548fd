import * as z from 'zod/mini';

/**
 * An update's request that `node` follow the master through the proxy, on the set of schemas whose hash is `to`, for as
 * long as the master serves `from`. If the two differ, its promotion then converts nothing.
 */
export const Ahead = z.object({
  node: z.string(),
  from: z.string(),
  to: z.string(),
  /** When it lapses, in milliseconds since 1970. That also tells one request from the next. */
  until: z.int(),
});
export type Ahead = z.infer<typeof Ahead>;

export const converts = ({ from, to }: Ahead): boolean => from !== to;

/** All that an agent reads of an update's record. */
export const AheadRecord = z.object({
  format: z.literal(1),
  finished: z.optional(z.string()),
  ahead: z.optional(Ahead),
});

/** A member's one try at the request that lapses at `until`. */
export const Attempt = z.object({ format: z.literal(1), until: z.int(), failure: z.optional(z.string()) });
export type Attempt = z.infer<typeof Attempt>;
