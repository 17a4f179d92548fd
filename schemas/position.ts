import * as z from 'zod/mini';

/** The key in the global row's external_ids that holds a `PositionRecord` as JSON. */
export const POSITION_KEY = 'baton-position';

/** Where a copy of one database stands in its history. */
export const Position = z.object({
  history: z.string(),
  term: z.int(),
  /** Random for each term, so that two terms stay apart even if a rewound CIB gave both one number. */
  tag: z.string(),
  step: z.int(),
  /** The master wrote nothing after this step. */
  sealed: z.boolean(),
});
export type Position = z.infer<typeof Position>;

export const PositionRecord = z.object({
  format: z.literal(1),
  at: Position,
  /** The positions that this term and the ones before it forked from, newest first. */
  forks: z.array(Position),
  /** Hashes of the schema sets that this data has been served with, newest first. */
  schemas: z.array(z.string()),
  /** With a seal: when its demote began, in milliseconds since 1970. */
  demoted: z.optional(z.int()),
});
export type PositionRecord = z.infer<typeof PositionRecord>;

/** `term.step`, as status and logs show it. */
export function formatPosition({ term, step, sealed }: Position): string {
  return `${term}.${step}${sealed ? ' sealed' : ''}`;
}
