import * as z from 'zod/mini';
import { Position } from './position';

/** The record that holds one source's `Lagging`. Only that member writes it. */
export const laggingKey = (resource: string, node: string): string => `baton-lagging-${resource}.${node}`;

/** The members that a master's writes, or an upstream backup's, have stopped reaching. */
export const Lagging = z.object({
  format: z.literal(1),
  nodes: z.array(z.string()),
  /** Where the writer stood. */
  at: Position,
  /** A master's word holds for the rest of its term, and a backup's until the next step. */
  master: z.boolean(),
  /** Grows with each write, so that an older CIB shows. */
  serial: z.number(),
});
export type Lagging = z.infer<typeof Lagging>;
