import * as z from 'zod/mini';
import { SentWrite } from './decide/writes';

/** A line from the client in the hub. The last one gives the time at which it stopped, and its listeners' longest deafness. */
export const LedgerEvent = z.union([
  z.object({ key: z.string(), write: SentWrite }),
  z.object({ end: z.number(), deafness: z.number() }),
]);
export type LedgerEvent = z.infer<typeof LedgerEvent>;
