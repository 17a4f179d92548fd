import * as z from 'zod/mini';
import { PositionRecord } from './position';

/** What one database holds. A copy arrives in one transaction, so one that is not empty is whole. */
export const Copy = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('empty') }),
  /** No readable position. Without `hasContent` it holds only what a package's first start leaves. */
  z.object({ kind: z.literal('unplaced'), hasContent: z.boolean() }),
  z.object({ kind: z.literal('placed'), record: PositionRecord }),
]);
export type Copy = z.infer<typeof Copy>;

/** Stands beside the previous file while a new copy is made, since reading that file would take seconds. */
export const PreviousLabel = z.object({ format: z.literal(1), copy: Copy });
